"""The library's surface. Its names are exported by `socialrec` itself."""
