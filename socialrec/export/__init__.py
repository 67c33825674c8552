"""Stored data as streamed tables, and a token's replies as a WARC file. docs/export.md lists the columns."""
