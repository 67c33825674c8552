"""From a row or an address to a stored token."""
