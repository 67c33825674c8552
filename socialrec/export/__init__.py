"""Stored data as tables, streamed. docs/export.md lists the columns."""
