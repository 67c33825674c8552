"""Where pages are parsed: on the spot, in a thread, or in helper processes on the other cores."""
