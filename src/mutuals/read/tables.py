"""Parquet, ORC and Arrow files, known by their first bytes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa

from mutuals.errors import InputError

# Values of one column in a batch. Arrow's `string` ends at 2 GB, which so many ids do not fill.
BATCH_VALUES = 1 << 18
_FEWEST_ROWS = 1 << 10
_WITHOUT_VIEWS = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}


def table_format(head: bytes) -> str | None:
    """The format of a file that begins with `head` (16 bytes are enough), or None for anything else."""
    # Text may begin with the same letters, as in `ORCID,friend`, but then goes on as text.
    is_binary = any(byte < 0x20 and byte not in b"\t\r\n\x01\x02" for byte in head[:16])
    if head.startswith(b"PAR1") and is_binary:
        return "Parquet"
    if head.startswith(b"ORC") and is_binary:
        return "ORC"
    if head.startswith(b"ARROW1\0\0"):
        return "Arrow"
    return "Arrow stream" if head.startswith(b"\xff\xff\xff\xff") else None


def read_table(file: pa.NativeFile, format: str, name: str = "the input") -> pa.RecordBatchReader:
    """The rows of `file`. One that cannot seek, such as a pipe, is first read into memory."""
    with _reporting(name, format):
        if not file.seekable():
            file = pa.BufferReader(b"".join(iter(partial(file.read, 1 << 24), b"")))
        schema, batches = _open(file, format)

    def checked() -> Iterator[pa.RecordBatch]:
        with _reporting(name, format):
            for batch in batches:
                # No reader checks that text is UTF-8, nor an Arrow file's offsets. Later steps rely on both.
                batch.validate(full=True)
                yield batch

    return without_views(pa.RecordBatchReader.from_batches(schema, checked()))


def without_views(rows: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """Polars writes text as views, which most of Arrow's functions do not take."""
    schema = pa.schema([field.with_type(_viewless(field.type)) for field in rows.schema])
    if schema == rows.schema:
        return rows
    return pa.RecordBatchReader.from_batches(schema, (batch.cast(schema) for batch in rows))


def _viewless(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _viewless(kind.value_type), kind.ordered)
    # List views stay as they are, since Arrow's cast garbles their offsets.
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        item = _viewless(kind.value_type)
        return kind if item == kind.value_type else pa.large_list(item)
    return _WITHOUT_VIEWS.get(kind.id, kind)


def _open(file: pa.NativeFile, format: str) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    if format == "Parquet":
        from pyarrow import parquet

        table = parquet.ParquetFile(file, arrow_extensions_enabled=True, page_checksum_verification=True)
        return table.schema_arrow, table.iter_batches(_batch_rows(table.metadata))
    if format == "ORC":
        from pyarrow import orc

        table = orc.ORCFile(file)
        return table.schema, map(table.read_stripe, range(table.nstripes))
    if format == "Arrow":
        table = pa.ipc.open_file(file)
        return table.schema, map(table.get_batch, range(table.num_record_batches))
    stream = pa.ipc.open_stream(file)
    return stream.schema, stream


def _batch_rows(metadata: Any) -> int:
    """Fewer rows where they hold lists, going by the row group with the longest ones."""
    values_a_row = 1
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for column in map(group.column, range(group.num_columns)):
            values_a_row = max(values_a_row, column.num_values // max(group.num_rows, 1))
    return max(BATCH_VALUES // values_a_row, _FEWEST_ROWS)


@contextmanager
def _reporting(name: str, format: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{name} cannot be read as {format}: {cause}; copy or export it again") from None
