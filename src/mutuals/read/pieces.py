"""The links of one batch of rows, and how batches are joined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mutuals.graph.ids import as_text, decoded, value_type, widest_integer
from mutuals.graph.links import Links
from mutuals.notices import counted
from mutuals.read.cells import Place
from mutuals.read.conditions import check_statuses
from mutuals.read.times import to_seconds


@dataclass(frozen=True)
class Piece:
    # The first id of every row that was kept.
    owners: pa.Array
    source: pa.Array
    target: pa.Array
    loners: pa.Array
    # Where each link stands.
    place: Place | None = None
    weight: pa.Array | None = None
    # As written: how a date is read may depend on dates in other pieces.
    time: pa.Array | None = None
    statuses: tuple[tuple[str, frozenset[str]], ...] = ()
    filtered: int = 0
    comments: int = 0
    # The first row that is a friend list and no link, in words.
    odd_row: str | None = None
    # Rows of text, and how many a Matrix Market size line among them announces.
    rows: int = 0
    announced: int = 0

    def to_keep(self) -> "Piece":
        """Without the places, which take memory, unless times are still to be read and may be faulty."""
        return self if self.time is not None else replace(self, place=None)


def join_pieces(pieces: Sequence[Piece], how: str, from_text: bool) -> Links:
    check_statuses(status for piece in pieces for status in piece.statuses)
    notes = [how]
    if comments := sum(piece.comments for piece in pieces):
        notes.append(f"{counted(comments, 'comment line')} skipped")
    if filtered := sum(piece.filtered for piece in pieces):
        notes.append(f"{counted(filtered, 'row')} left out by --where")
    weights = [piece.weight for piece in pieces if piece.weight is not None]
    return Links(
        of_one_type([piece.source for piece in pieces]),
        of_one_type([piece.target for piece in pieces]),
        of_one_type([piece.loners for piece in pieces]),
        pa.chunked_array(weights) if weights else None,
        _seconds(pieces),
        from_text,
        "; ".join(notes),
    )


def of_one_type(chunks: Sequence[pa.Array]) -> pa.ChunkedArray:
    """`chunks` in their common integer type, or else as text."""
    chunks = [chunk for chunk in chunks if len(chunk)]
    if len({chunk.type for chunk in chunks}) > 1:
        kinds = {value_type(chunk.type) for chunk in chunks}
        if widest := widest_integer(kinds):
            chunks = [chunk.cast(widest) for chunk in chunks]
        else:
            chunks = list(map(decoded if len(kinds) == 1 else as_text, chunks))
    return pa.chunked_array(chunks, None if chunks else pa.uint32())


def _seconds(pieces: Sequence[Piece]) -> pa.ChunkedArray | None:
    timed = [(piece.time, piece.place) for piece in pieces if piece.time is not None and piece.place]
    if not timed:
        return None
    ends = np.cumsum([len(times) for times, _ in timed])

    def locate(row: int) -> str:
        at = int(ends.searchsorted(row, "right"))
        return timed[at][1](row - int(ends[at]) + len(timed[at][0]))

    return to_seconds(of_one_type([times for times, _ in timed]), "the --time column", locate)
