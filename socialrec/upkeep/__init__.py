"""Changes to what is stored that need no request: reading replies again, rebuilding rows, forgetting tokens."""
