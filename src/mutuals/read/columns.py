"""Columns to links. Text, tables, frames and databases all pass through here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_arrow
from mutuals.errors import InputError
from mutuals.graph.ids import is_text, kept, mask_of, value_type
from mutuals.read import cells
from mutuals.read.cells import ColumnAt, Place, Positions, shown
from mutuals.read.conditions import Filter, passing, shows_status, statuses
from mutuals.read.id_values import clean_ids
from mutuals.read.list_cells import ListCell, find_list_cell
from mutuals.read.list_items import list_items
from mutuals.read.names import STATUS, known_pairs, plain
from mutuals.read.numbers import as_weights
from mutuals.read.options import ALL_ROWS, ReadOptions
from mutuals.read.pieces import Piece
from mutuals.read.tables import BATCH_VALUES

MAX_ID_BYTES = 4096
SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Columns:
    """What each column is for, by position. The keys of key=value folders follow the file's own columns."""

    # Empty where a column has no name.
    names: tuple[str, ...]
    width: int
    source: int
    target: int
    weight: int | None
    time: int | None
    filters: tuple[Filter, ...]
    # Status columns that no `--where` has chosen from.
    watched: tuple[int, ...]
    list_cell: ListCell | None = None
    # Whether even #N/A and 1E+15 are ids, and whether 2.0 is, since the other ids are no integers.
    any_text: bool = False
    has_words: bool = False

    @property
    def used(self) -> set[int]:
        chosen = {self.source, self.target, self.weight, self.time, *self.watched}
        return {at for at in chosen if at is not None} | {each.at for each in self.filters}

    def label(self, at: int) -> str:
        return self.names[at] or str(at + 1)

    def title(self, at: int) -> str:
        return shown(self.names[at]) if self.names[at] else str(at + 1)

    def __str__(self) -> str:
        return f"columns {self.title(self.source)} and {self.title(self.target)}"


def choose_columns(
    names: Sequence[str],
    options: ReadOptions,
    name: str,
    keys: Sequence[str] = (),
    fallback: tuple[int, int] | None = None,
    statuses_shown: Iterable[int] = (),
) -> Columns:
    """The ids are those of `--columns`, else a known pair of names, else `fallback` or the only two."""
    every = (*names, *(key for key in keys if key not in names))
    labels = [shown(each) if each else str(at + 1) for at, each in enumerate(every)]
    listing = ", ".join(labels[:20]) + ", ..." * (len(labels) > 20)

    def find(column: str, flag: str) -> int:
        if column.isdecimal() and 0 < int(column) <= len(every):
            return int(column) - 1
        for spelling in (str, plain):
            found = [at for at, each in enumerate(every) if each and spelling(each) == spelling(column)]
            if len(found) == 1:
                return found[0]
        hint = "" if any(names) else "; without a header, give a position from 1"
        raise InputError(f"{name} has no single column {column!r} for {flag}; its columns: {listing}{hint}")

    weight = None if options.weight is None else find(options.weight, "--weight")
    time = None if options.time is None else find(options.time, "--time")
    where = options.where or ()
    conditions = tuple((find(each.column, "--where"), each) for each in where if each != ALL_ROWS)
    pairs = known_pairs(names) or known_pairs(every)
    status = {at for at, each in enumerate(every) if STATUS.fullmatch(plain(each))}
    others = [at for at in range(len(names)) if at not in (weight, time)]
    unnamed = fallback or (others if len(others) == 2 else None)
    if options.columns:
        source, target = (find(column, "--columns") for column in options.columns)
    elif len(pairs) == 1:
        source, target = pairs[0]
    elif not pairs and unnamed and status.isdisjoint(unnamed):
        source, target = unnamed
    elif len(every) < 2:
        raise InputError(f"{name} has one column, and a link needs two ids")
    else:
        raise InputError(f"{name} has the columns {listing}; name the two that hold ids with --columns A,B")
    if source == target or {source, target} & {weight, time}:
        raise InputError(f"{name}: the ids, --weight and --time each need a column of their own: {listing}")
    status = status.union(statuses_shown) - {source, target}
    filters = tuple(Filter(at, each, at in (source, target), at in status) for at, each in conditions)
    watched = () if ALL_ROWS in where else tuple(sorted(status - {each.at for each in filters}))
    any_text = options.id_type == "string"
    return Columns(every, len(names), source, target, weight, time, filters, watched, any_text=any_text)


def take_links(
    own_column: ColumnAt, columns: Columns, place: Place, partition: Mapping[str, str], from_text: bool
) -> Piece:
    """The links in one batch of rows. Text cells must be trimmed; the target column may hold lists."""
    count = len(own_column(min(columns.source, columns.target, columns.width - 1)))
    rows: Positions | None = None

    def column(at: int) -> pa.Array:
        key = columns.names[at]
        values = own_column(at) if at < columns.width else cells.constant(partition.get(key, ""), count)
        return values if rows is None else values.take(to_arrow(rows))

    def ids(values: pa.Array, at: int, place: Place) -> pa.Array:
        if from_text and pa.types.is_integer(values.type):
            return values
        is_text_id = from_text or at >= columns.width
        if is_text_id or values.null_count:
            missing = cells.is_missing(values) if is_text_id else mask_of(values.is_null())
            if missing.any():
                raise InputError(
                    f"{place(int(missing.argmax()))}: column {columns.title(at)} has no id; fill it in, "
                    f"or drop such rows with --where {shown(columns.label(at) + '!=')}"
                )
        if is_text_id:
            return _text_ids(values, place, columns)
        return clean_ids(values, f"column {columns.title(at)} of {place.name}", place.first)

    if columns.filters:
        rows = np.flatnonzero(passing(columns.filters, column, place))
        place = place.only(rows)
    source = owners = ids(column(columns.source), columns.source, place)
    target, loners = column(columns.target), owners[:0]
    seen = tuple((columns.label(at), statuses(column(at))) for at in columns.watched)
    filtered = count - len(owners)

    if columns.list_cell or cells.is_list(target.type):
        target, parents = list_items(target, columns.list_cell, place)
        loners = kept(owners, np.bincount(parents, minlength=len(owners)) == 0)
        repeats = to_arrow(parents.astype(np.int32))
        source = (
            pa.DictionaryArray.from_arrays(repeats, owners) if is_text(owners.type) else owners.take(repeats)
        )
        rows, place = parents if rows is None else rows[parents], place.only(parents)
    target = ids(target, columns.target, place)
    weight = None if columns.weight is None else as_weights(column(columns.weight), place)
    time = None if columns.time is None else column(columns.time)
    return Piece(owners, source, target, loners, place, weight, time, seen, filtered)


def settle_columns(first: pa.RecordBatch, options: ReadOptions, name: str, keys: Sequence[str]) -> Columns:
    """What a table's columns are for, by their names and the `first` rows."""
    shown_in = [
        at
        for at, values in enumerate(first[:SAMPLE_ROWS].columns)
        if is_text(value_type(values.type)) and shows_status(values.to_pylist())
    ]
    columns = choose_columns(first.schema.names, options, name, keys, None, shown_in)
    return with_list_cell(columns, first.column, options, name)


def table_pieces(
    table: Iterable[pa.RecordBatch],
    options: ReadOptions,
    name: str,
    partition: Mapping[str, str],
    columns: Columns | None = None,
) -> Iterator[tuple[Piece, Columns]]:
    """The links of typed columns, batch by batch. Give `columns` for rows that are not a table's first."""
    first = 1
    for batch in (rows.slice(at, BATCH_VALUES) for rows in table for at in range(0, len(rows), BATCH_VALUES)):
        columns = columns or settle_columns(batch, options, name, list(partition))
        place = Place(name, "row", first)
        piece = take_links(batch.column, columns, place, partition, from_text=False)
        if columns.list_cell and pa.types.is_integer(piece.owners.type):
            piece = replace(piece, target=cells.narrowed(piece.target))
        yield piece.to_keep(), columns
        first += len(batch)


def with_list_cell(columns: Columns, column: ColumnAt, options: ReadOptions, name: str) -> Columns:
    """`columns`, knowing whether the cells of a typed table's target column spell out lists."""
    if max(columns.source, columns.target) >= columns.width:
        return columns
    owners, friends = column(columns.source), column(columns.target)
    if not is_text(value_type(friends.type)) or pa.types.is_nested(owners.type):
        return columns
    first, second = (
        list(map(str, each[:SAMPLE_ROWS].to_pylist())) for each in (owners, cells.written(friends))
    )
    return replace(
        columns, list_cell=find_list_cell(first, second, columns.names[columns.target], options, name)
    )


def _text_ids(text: pa.Array, place: Place, columns: Columns) -> pa.Array:
    if not is_text((ids := cells.narrowed(text)).type):
        return ids
    place.refuse(
        cells.lengths(text) > MAX_ID_BYTES, text, f"is longer than an id may be ({MAX_ID_BYTES:,} bytes)"
    )
    if columns.any_text:
        return text
    keep = "or keep it as it is with --id-type string"
    if cells.holds(text, "#"):
        failed = cells.matches(text, f"^{cells.SHEET_ERROR}$")
        place.refuse(failed, text, f"is a spreadsheet's error; correct the formula, {keep}")
    if cells.holds(text, "+" if columns.has_words else ".+"):
        floats = cells.SCIENTIFIC + f"|{cells.WHOLE_FLOAT}" * (not columns.has_words)
        place.refuse(cells.matches(text, floats), text, f"{cells.ROUNDED}, {keep}")
    return text
