"""A pass takes one entry from its URL to an outcome."""
