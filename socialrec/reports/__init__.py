"""What can be told from the stored data alone, with no request."""
