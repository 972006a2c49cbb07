"""A DataFrame as a source."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from mutuals.graph.ids import SLICE
from mutuals.read.columns import SAMPLE_ROWS, Columns, choose_columns, settle_columns, table_pieces
from mutuals.read.options import ReadOptions
from mutuals.spark.chunks import Source, in_chunks
from mutuals.spark.setting import Letters

if TYPE_CHECKING:
    from mutuals.spark.mail import Post

_NAME = "the DataFrame"


def read_frame(post: "Post", frame: Any, reading: ReadOptions, memory: int) -> Source:
    columns = _settle(post, frame, reading)
    chunks = post.scan(frame, partial(_read, columns, reading, memory), used=columns.used)
    return Source(chunks, lambda findings, notes: f"read a DataFrame, {columns}")


def _settle(post: "Post", frame: Any, reading: ReadOptions) -> Columns:
    """Text may show a status or spell out lists. Partitions might disagree, so the first rows decide."""
    named = choose_columns(frame.columns, reading, _NAME)
    text = {at for at, (_, kind) in enumerate(frame.dtypes) if kind.startswith(("string", "char", "varchar"))}
    if text and (first := post.first_rows(frame, SAMPLE_ROWS, as_text={named.source, *text})):
        return settle_columns(first, reading, _NAME, ())
    return named


def in_tables(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Spark's small batches, joined."""
    run: list[pa.RecordBatch] = []
    for batch in batches:
        run.append(batch)
        if sum(map(len, run)) >= SLICE:
            yield pa.Table.from_batches(run).combine_chunks()
            run = []
    if run:
        yield pa.Table.from_batches(run).combine_chunks()


def _read(
    columns: Columns, reading: ReadOptions, memory: int, partition: int, batches: Iterator[pa.RecordBatch]
) -> Letters:
    joined = (batch for table in in_tables(batches) for batch in table.to_batches())
    pieces = table_pieces(joined, reading, f"{_NAME}'s partition {partition}", {}, columns)
    return in_chunks(partition, ((piece, "") for piece, _ in pieces), reading, memory)
