"""The reading of one file: what its user asked for, applied to each row whatever the format."""

from collections.abc import Sequence

import attrs

from socialrec.errors import InputError
from socialrec.inputs.columns import Columns, columns_of
from socialrec.inputs.overrules import Overrules, position_of
from socialrec.inputs.rows import row_of, token_side
from socialrec.inputs.survey import Survey, no_column
from socialrec.model import TokenRow


@attrs.frozen
class Reading:
    overrules: Overrules
    sandbox: bool
    survey: Survey

    def columns(self, header: Sequence[object]) -> Columns:
        return columns_of(tuple(header), self.overrules)

    def check_header(self, columns: Columns) -> None:
        """Unlike an object, a table has every column in every row, so a missing one is a mistake."""
        for _, name in self.overrules:
            if name and position_of(name, columns.header) is None:
                raise InputError(no_column(name, columns.header))

    def row(self, columns: Columns, cells: Sequence[object]) -> TokenRow:
        if columns.other_side:
            columns = token_side(columns, cells)
        row = row_of(columns, cells, self.sandbox)
        self.survey.see(columns, cells, row)
        return row

    @property
    def advice(self) -> str:
        """For a table in which no address column was found."""
        if name := dict(self.overrules).get("address"):
            return f"No header row has the column {name!r} that was named for the address"
        return "A table needs a header row with a column named 'address' or 'mint', or --column address=NAME"
