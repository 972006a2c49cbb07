"""The people of a graph: their ids, in id order."""

from bisect import bisect_left
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mutuals.arrays import to_arrow, to_numpy
from mutuals.errors import InputError
from mutuals.graph.distinct import Piece, encode
from mutuals.graph.id_table import IdTable
from mutuals.graph.ids import (
    as_text,
    compact,
    convert,
    is_text,
    mask_of,
    slices,
    text_array,
    value_type,
    widest_integer,
)
from mutuals.graph.order import IdOrder, id_positions
from mutuals.kernels.id_table import ABSENT
from mutuals.kernels.rows import Indices
from mutuals.parallel import ordered_map

__all__ = ["IdOrder", "IdType", "People", "number_people"]

IdType = Literal["string", "int64"]

# Arrow hashes this many ids anew for each search in about 0.1 ms, and needs no kernel for it.
FEW_PEOPLE = 4096


class People:
    """Distinct ids in id order, with the type that they came in. A person's index is their position."""

    def __init__(self, ids: pa.Array, order: IdOrder) -> None:
        self.ids = ids
        self.order = order

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def text(self) -> pa.LargeStringArray:
        """Each id as it is written."""
        return as_text(self.ids)

    def text_of(self, person: int) -> str:
        return str(self.ids[person].as_py())

    def find(self, ids: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
        """The index of each id, or -1. Ids match by their text, so 7 finds "7"; UUIDs match in any case."""
        found, at = np.full(len(ids), -1, np.int64), 0
        for part in slices([ids]) if len(self) else ():
            alike, fits = convert(part, self.key_type)
            found[at : (at := at + len(part))][fits] = self._search(alike)
        return found

    def index_of(self, person: int | str) -> int:
        """`find` for one id."""
        if isinstance(person, int) and self._ascending is not None:
            known = self._ascending.data
            at = bisect_left(known, person)
            return at if at < len(known) and known[at] == person else -1
        return int(self.find(text_array([str(person)]))[0])

    def _search(self, ids: pa.Array) -> NDArray[Any]:
        if (known := self._ascending) is not None:
            # In order, one search finds in the cache what the last one loaded.
            order = to_numpy(ids).argsort()
            wanted, found = to_numpy(ids)[order], np.empty(len(ids), np.int64)
            near = known[:-1].searchsorted(wanted)
            found[order] = np.where(known[near] == wanted, near, -1)
            return found
        if len(self) > FEW_PEOPLE:
            return self._table.find(ids).view(np.int32)
        places = pc.index_in(as_text(ids), self.text)
        found = np.full(len(ids), ABSENT).view(np.int32)
        found[mask_of(places.is_valid())] = to_numpy(places.drop_null())
        return found

    @cached_property
    def key_type(self) -> pa.DataType:
        """The type in which ids are compared."""
        return pa.large_string() if is_text(self.ids.type) else self.ids.type

    @cached_property
    def _ascending(self) -> NDArray[Any] | None:
        """The ids, if they are integers in order of value."""
        if not pa.types.is_integer(self.ids.type):
            return None
        numbers = to_numpy(self.ids)
        return numbers if (numbers[1:] > numbers[:-1]).all() else None

    @cached_property
    def _table(self) -> IdTable:
        table = IdTable()
        table.reserve(len(self), self.ids.nbytes)
        for part in slices([self.ids]):
            table.add(part)
        return table


def number_people(
    columns: list[pa.ChunkedArray],
    order: IdOrder,
    *,
    from_text: bool = False,
    id_type: IdType | None = None,
    threads: int | None = None,
) -> tuple[People, list[Indices]]:
    """The people in `columns`, and each column as their indices."""
    indices = [np.empty(len(column), np.uint32) for column in columns]
    pieces = []
    for column, codes in zip(columns, indices, strict=True):
        at = 0
        pieces += [Piece(part, codes[at : (at := at + len(part))]) for part in slices([column])]
    kinds = {value_type(piece.ids.type) for piece in pieces}
    distinct = encode(pieces, _shared_type(kinds, pieces), threads)
    positions = id_positions(distinct.ids, order)
    if not np.array_equal(distinct.codes[positions], np.arange(len(positions))):
        index_of = np.empty(distinct.codes[-1] + 1, np.uint32)
        index_of[distinct.codes[positions]] = np.arange(len(positions))
        list(ordered_map(lambda piece: np.copyto(piece.codes, index_of.take(piece.codes)), pieces, threads))
    ids = distinct.ids.take(to_arrow(positions))
    return People(_typed(ids, kinds, from_text, id_type), order), indices


def _shared_type(kinds: set[pa.DataType], pieces: list[Piece]) -> pa.DataType:
    """A type that holds every id of `pieces`."""
    if pa.uuid() in kinds and all(convert(piece.ids, pa.uuid())[1].all() for piece in pieces):
        return pa.uuid()
    return widest_integer(kinds) or pa.large_string()


def _typed(ids: pa.Array, kinds: set[pa.DataType], from_text: bool, id_type: IdType | None) -> pa.Array:
    """`ids` in the type that results will carry, given the types that they came in."""
    is_mixed = is_text(ids.type) and all(map(pa.types.is_integer, kinds))
    if id_type == "int64" or (id_type is None and (from_text or is_mixed)):
        # One name spares the conversion of all.
        if id_type or convert(ids[-1:], pa.int64())[1].all():
            numbers, fits = convert(ids, pa.int64())
            if fits.all() and (id_type or not from_text or to_numpy(numbers).min(initial=0) == 0):
                return numbers
        if id_type:
            misfit = str(ids[int(fits.argmin())].as_py())
            raise InputError(f"--id-type int64 cannot hold the id {misfit!r:.80}; use --id-type string")
    if id_type is None and not from_text and (pa.large_string() in kinds or not is_text(ids.type)):
        return ids
    return compact(as_text(ids))
