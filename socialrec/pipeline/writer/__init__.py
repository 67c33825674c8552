"""The one writer of the six public collections."""
