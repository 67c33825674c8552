"""A pool of workers for each provider, which turns look-ups into calls."""
