"""The first step: links as they are read, numbered a chunk at a time, and what the driver learns of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_arrow, to_numpy
from mutuals.graph.ids import as_text, joined
from mutuals.graph.links import Links
from mutuals.graph.people import number_people
from mutuals.kernels.rows import Indices
from mutuals.read.options import ReadOptions
from mutuals.read.pieces import Piece, join_pieces, of_one_type
from mutuals.spark import budget
from mutuals.spark.setting import DRIVER, Letters

if TYPE_CHECKING:
    from mutuals.spark.mail import Mail

_FEWEST_SAMPLES = 1024
NOBODY = pa.nulls(0, pa.string())
NO_LINKS = Piece(NOBODY, NOBODY, NOBODY, NOBODY)


class Source(NamedTuple):
    """An input, as `in_chunks` writes it."""

    chunks: "Mail"
    # Says how it was read, given the findings in it and the descriptions of its tables.
    describe: Callable[[list[Piece], list[str]], str]
    # Raises if the findings of the whole input contradict how it was read.
    check: Callable[[list[Piece]], None] = lambda findings: None


@dataclass(frozen=True)
class Chunk:
    # Distinct, and in id order.
    ids: pa.Array
    source: Indices
    target: Indices
    weight: pa.ChunkedArray | None
    # Times as they were written, in pieces without links.
    timed: list[Piece]
    # The first id of every row, where the layout forbids or needs a repeat and this chunk shows none.
    owners: pa.Array

    def measures(self, dates: Sequence[Piece]) -> Links:
        """The weights and times. `dates` come from all chunks, so that all read theirs the same way."""
        read = join_pieces([*dates, *self.timed], "", from_text=False)
        time = read.time and read.time[len(read.time) - len(self.source) :]
        return replace(read, weight=self.weight, time=time)


@dataclass(frozen=True)
class Summary:
    # Ends of links, drawn at random, and how many ends there are.
    sample: pa.Array
    ends: int
    links: int
    self_links: int
    # The pieces' notes, a few of their times and a first id that repeats: what whole-input checks need.
    findings: Piece
    # How a table was read. Text's layout is known to the driver.
    how: str


def in_chunks(
    address: int,
    pieces: Iterable[tuple[Piece, str]],
    reading: ReadOptions,
    memory: int,
    *,
    from_text: bool = False,
    watch_owners: bool = False,
) -> Letters:
    """A `Chunk` to keep and a `Summary` for the driver, for each run of `pieces`."""
    chance = np.random.default_rng(address)
    for run, how in _runs(pieces, budget.chunk_bytes(memory)):
        raw = join_pieces([replace(piece, time=None, statuses=()) for piece in run], how, from_text)
        people, (source, target, loners) = number_people(
            [raw.source, raw.target, raw.loners],
            reading.id_order,
            from_text=from_text,
            id_type=reading.id_type,
            threads=1,
        )
        ends = np.concatenate([source, target, loners])
        draws = max(len(ends) // budget.ends_a_sample(memory), _FEWEST_SAMPLES) if len(ends) else 0
        owners = joined(of_one_type([piece.owners for piece in run])) if watch_owners else NOBODY
        timed = [replace(NO_LINKS, time=each.time, place=each.place) for each in run if each.time]
        findings = _findings(run, twice(owners))
        if len(ends):
            unsettled = NOBODY if findings.owners else owners
            yield address, Chunk(people.ids, source, target, raw.weight, timed, unsettled)
        drawn = chance.choice(ends, draws)
        # The samples settle the ids' type, and beside signed ids that depends on the largest unsigned one.
        if draws and people.ids.type == pa.uint64():
            drawn[0] = to_numpy(people.ids).argmax()
        sample = people.ids.take(to_arrow(drawn))
        self_links = int(np.count_nonzero(source == target))
        yield DRIVER, Summary(sample, len(ends), len(source), self_links, findings, how)
        yield from ((DRIVER, dates) for dates in _some_times(timed, chance))


def _findings(run: Sequence[Piece], repeated_owner: pa.Array) -> Piece:
    return replace(
        NO_LINKS,
        owners=repeated_owner,
        statuses=tuple(dict.fromkeys(status for piece in run for status in piece.statuses)),
        filtered=sum(piece.filtered for piece in run),
        comments=sum(piece.comments for piece in run),
        rows=sum(piece.rows for piece in run),
        announced=sum(piece.announced for piece in run),
        odd_row=next((piece.odd_row for piece in run if piece.odd_row), None),
    )


def twice(ids: pa.Array) -> pa.Array:
    """An id that repeats, twice, or nothing."""
    counts = as_text(ids).value_counts()
    return counts.field("values").take(
        to_arrow(np.flatnonzero(to_numpy(counts.field("counts")) > 1)[:1].repeat(2))
    )


def _runs(pieces: Iterable[tuple[Piece, str]], size: int) -> Iterator[tuple[list[Piece], str]]:
    run, held, how = [], 0, ""
    for piece, how in pieces:
        run.append(piece)
        # Each link will take two indices and a draw, however small its ids are.
        held += piece.source.nbytes + piece.target.nbytes + piece.loners.nbytes + 16 * len(piece.source)
        if held >= size:
            yield run, how
            run, held = [], 0
    if run:
        yield run, how


def _some_times(timed: Sequence[Piece], chance: np.random.Generator) -> Iterator[Piece]:
    for piece in timed:
        assert piece.time is not None
        assert piece.place is not None
        rows = np.unique(chance.integers(len(piece.time), size=_FEWEST_SAMPLES // len(timed) + 1))
        yield replace(piece, time=piece.time.take(to_arrow(rows)), place=piece.place.only(rows))
