"""Processes on the other cores that make the free calls: they fetch, parse and pack, and decide nothing."""
