"""Parquet, through the `parquet` extra."""

from collections.abc import Iterator
from typing import Any, BinaryIO

lazy import pyarrow

from socialrec.errors import InputError
from socialrec.inputs.limits import all_shown, shown
from socialrec.inputs.nesting import flattened
from socialrec.inputs.reading import Reading
from socialrec.inputs.rejected import Rejected
from socialrec.model import TokenRow

_BATCH = 500
_BUFFER = 2**20


def read_parquet(stream: BinaryIO, reading: Reading) -> Iterator[TokenRow | Rejected]:
    for number, row in enumerate(_rows(stream, reading), 1):
        header, cells = flattened(row)
        try:
            yield reading.row(reading.columns(header), cells)
        except InputError as error:
            yield Rejected(number, str(error), "row")


def _rows(stream: BinaryIO, reading: Reading) -> Iterator[dict[str, object]]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise InputError(
            "the file is Parquet, which needs the `parquet` extra: run `pip install pyarrow`, or export it as CSV"
        ) from None
    try:
        # Without a buffer, a whole row group is read at once.
        file = parquet.ParquetFile(stream, buffer_size=_BUFFER, pre_buffer=False)
        paths = [column.path for column in file.schema]
        if reading.columns(paths).address is None:
            raise InputError(f"the file has no address column; it has {all_shown(paths)}. {reading.advice}")
        schema = pyarrow.schema([field.with_type(_for_python(field.type)) for field in file.schema_arrow])
        for batch in file.iter_batches(_BATCH, use_threads=False):
            yield from batch.cast(schema, safe=False).to_pylist(maps_as_pydicts="lossy")
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"the Parquet file is damaged or cut short ({shown(str(error))})") from None


def _for_python(type: Any) -> Any:
    """A datetime has no nanoseconds. Without its zone, a time is in UTC."""

    if pyarrow.types.is_timestamp(type):
        return pyarrow.timestamp("us")
    if pyarrow.types.is_struct(type):
        return pyarrow.struct([field.with_type(_for_python(field.type)) for field in type])
    if pyarrow.types.is_list(type):
        return pyarrow.list_(_for_python(type.value_type))
    return type
