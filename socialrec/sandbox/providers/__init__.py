"""The outside services as the sandbox plays them, one family a file."""
