"""Any input to links. What a file is follows from its content, never from its name."""

import io
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import pyarrow as pa

from mutuals.errors import InputError, UsageError
from mutuals.graph.links import Links
from mutuals.notices import counted
from mutuals.parallel import ordered_map
from mutuals.read.columns import table_pieces
from mutuals.read.fields import without_comments
from mutuals.read.frames import read_object
from mutuals.read.json_lines import JsonLayout, is_json_lines, parse_json, settle_json
from mutuals.read.layout import Layout, check_owners, settle_layout
from mutuals.read.lines import TextBlock, text_blocks, unpacked
from mutuals.read.options import ReadOptions
from mutuals.read.pieces import Piece, join_pieces
from mutuals.read.sample import SAMPLE_BYTES, take_sample
from mutuals.read.tables import read_table, table_format
from mutuals.read.text import describe, parse_block
from mutuals.storage.locations import InputFile, find_files

_MOST_SAMPLED_PARTS = 200


def read_links(
    source: Any, options: ReadOptions, *, database: Any = None, threads: int | None = None
) -> Links:
    """The links of a path, URL, "-", a list of those, an object in memory, or an open `database`."""
    if database is not None:
        rows = database.read(query=options.query, table=options.table)
        return replace(_read_rows(rows, options, database.name, "a database"), name=database.name)
    if options.query or options.table:
        raise UsageError("--query and --table need a database as the input, such as sqlite:///friends.db")
    paths = source if isinstance(source, list | tuple) else [source]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        given = list(map(os.fspath, paths))
        name = "standard input" if given[0] == "-" else given[0]
        name += f" with {len(given) - 1:,} more" if len(given) > 1 else ""
        return replace(_read_files(find_files(given), options, threads), name=name)
    if isinstance(source, io.IOBase):
        raise UsageError("cannot read an open file; give its path")
    rows = read_object(source, options.weight, options.time)
    if not isinstance(rows, Links):
        return _read_rows(rows, options, "the table", "a table")
    if options.where or options.columns:
        raise UsageError("a graph or a matrix has no columns; leave out where= and columns=")
    return rows


def _read_rows(rows: pa.RecordBatchReader, options: ReadOptions, name: str, kind: str) -> Links:
    found = list(table_pieces(rows, options, name, {}))
    how = describe_files(1, [f"{kind}, {columns}" for _, columns in found[:1]])
    return join_pieces([piece for piece, _ in found], how, from_text=False)


def _read_files(files: Sequence[InputFile], options: ReadOptions, threads: int | None) -> Links:
    keys = partition_keys(files)
    # Tables are read as the text around them is.
    from_tables: list[tuple[Piece, str]] = []

    def blocks() -> Generator[TextBlock]:
        for file in files:
            with unpacked(file) as (head, stream):
                if table_format(head):
                    from_tables.extend(table_file_pieces(file, head, stream, options, keys))
                else:
                    yield from text_blocks(stream, file, options.encoding)

    pieces, notes = [], []
    with closing(blocks()) as remaining:
        first, text = settle_text(remaining, options, keys)
        if text:
            pieces = list(ordered_map(text.parse, chain(first, remaining), threads))
            text.check(pieces)
            notes = [text.describe(pieces)]
    pieces += [piece for piece, _ in from_tables]
    notes += dict.fromkeys(note for _, note in from_tables)
    return join_pieces(pieces, describe_files(len(files), notes), from_text=not from_tables)


def partition_keys(files: Sequence[InputFile]) -> list[str]:
    return list(dict.fromkeys(key for file in files for key in file.partition))


def describe_files(count: int, notes: Sequence[str]) -> str:
    parts = f"{counted(count, 'file')} of " * (count > 1)
    return f"read {parts}{' and '.join(filter(None, notes)) or 'no rows'}"


def table_file_pieces(
    file: InputFile, head: bytes, stream: pa.NativeFile, options: ReadOptions, keys: Sequence[str]
) -> Iterator[tuple[Piece, str]]:
    """The links of a Parquet, ORC or Arrow file, each piece with how it was read."""
    kind = table_format(head)
    assert kind is not None
    partition = dict.fromkeys(keys, "") | file.partition
    for piece, columns in table_pieces(read_table(stream, kind, file.name), options, file.name, partition):
        yield piece, f"{kind}, {columns}"


@dataclass(frozen=True)
class TextReading:
    """How all the text of one input is read. It can be pickled."""

    layout: Layout | JsonLayout
    # Of the file that settled it.
    name: str

    @property
    def watches_owners(self) -> bool:
        return isinstance(self.layout, Layout) and self.layout.first_column is not None

    def parse(self, block: TextBlock) -> Piece:
        layout = self.layout
        return parse_block(block, layout) if isinstance(layout, Layout) else parse_json(block, layout)

    def check(self, pieces: list[Piece]) -> None:
        if isinstance(self.layout, Layout):
            check_owners(self.layout, pieces, self.name)

    def describe(self, pieces: list[Piece]) -> str:
        layout = self.layout
        return describe(layout, pieces) if isinstance(layout, Layout) else f"JSON Lines, {layout.columns}"


def settle_text(
    blocks: Iterator[TextBlock], options: ReadOptions, keys: Sequence[str]
) -> tuple[list[TextBlock], TextReading | None]:
    """The first of `blocks`, and how they show that all are read. None if there is no text."""
    first: list[TextBlock] = []
    for block in blocks:
        block.check_text()
        if without_comments(block, "")[0].data.strip():
            first.append(block)
        if sum(len(each.data) for each in first) >= SAMPLE_BYTES or len(first) == _MOST_SAMPLED_PARTS:
            break
    if not first:
        return [], None
    if is_json_lines(first[0]):
        return first, TextReading(settle_json(first, options, keys), first[0].name)
    sample = take_sample(first, options)
    if not sample.body and not sample.top.header:
        raise InputError(f"{sample.name} holds no links, only comments or empty fields")
    return first, TextReading(settle_layout(sample, options, keys), sample.name)
