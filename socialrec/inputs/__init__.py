"""Reads the tokens that a user gives: an address, a row or a whole file. Everything here may block."""

from socialrec.inputs.descriptions import with_description_links
from socialrec.inputs.files import read_tokens
from socialrec.inputs.rejected import Rejected
from socialrec.inputs.rows import to_token_row
from socialrec.inputs.survey import Note
from socialrec.inputs.times import to_time

__all__ = ["Note", "Rejected", "read_tokens", "to_time", "to_token_row", "with_description_links"]
