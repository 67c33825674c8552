"""Processes on the other cores. A recorder's make its free calls: they fetch, parse and pack, and decide nothing."""
