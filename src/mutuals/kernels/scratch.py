"""One thread's working memory."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from mutuals.kernels.intrinsics import LANES, prefetch
from mutuals.kernels.jit import helper
from mutuals.kernels.plan import span
from mutuals.kernels.rows import Indices, Rows

# In place of a count, it marks a person who must not be offered. True counts stay below it.
CLOSED = 1 << 31
# Repeats are counted in batches of about this many, which stay in the first-level cache.
REPEAT_BATCH = 4096
# With more people than this, their stamps overflow the second-level cache and they share seats instead.
MOST_STAMPS = 1 << 21
SEATS = 1 << 17
# A pass over the tally pays from one path for this many people on. Measured on Twitter and Epinions.
PEOPLE_A_PATH = 16


class Scratch(NamedTuple):
    """`counts`, `tally`, `totals`, `seen`, `seen_words` and `keys` are all zero between users."""

    counts: Indices
    tally: NDArray[np.uint16]
    # A user with more paths than this is crowded.
    crowd: int
    totals: NDArray[np.float64]
    # A bit for each person, and a bit for each word of those.
    seen: NDArray[np.uint64]
    seen_words: NDArray[np.uint64]
    # A power of two of each. A person's is found by the low bits of their index. Empty seats: stamps suffice.
    stamps: NDArray[np.uint8]
    seats: Indices
    # The highest stamp or seat value in use.
    highest: NDArray[np.int64]
    repeats: Indices
    shortlist: Indices
    keys: NDArray[np.uint64]


def new_scratch(people: int) -> Scratch:
    seated = people > MOST_STAMPS
    # The system commits zeroed pages on first use, so a walk pays only for the arrays that it touches.
    return Scratch(
        counts=np.zeros(people, np.uint32),
        tally=np.zeros((people // LANES + 1) * LANES, np.uint16),
        crowd=int(people / PEOPLE_A_PATH),
        totals=np.zeros(people),
        seen=np.zeros(people // 64 + 1, np.uint64),
        seen_words=np.zeros(people // 4096 + 1, np.uint64),
        stamps=np.zeros(SEATS if seated else 1 << people.bit_length(), np.uint8),
        seats=np.zeros(SEATS if seated else 0, np.uint32),
        highest=np.zeros(1, np.int64),
        repeats=np.zeros(people + REPEAT_BATCH + 1, np.uint32),
        shortlist=np.zeros(people + 1, np.uint32),
        keys=np.zeros(people, np.uint64),
    )


@helper
def zero_row(counts: NDArray[Any], rows: Rows, user: Any) -> None:
    if len(rows.start):
        start, stop = span(rows, user)
        for at in range(start, stop):
            counts[rows.items[at]] = 0


@helper
def read_ahead(people: Indices, at: Any, rows: Rows) -> None:
    """Prefetch the rows of those who follow `people[at]`: where a row lies, then its head, then more."""
    end = uint64(len(people) - 1)
    far = people[min(at + uint64(12), end)]
    prefetch(rows.start, far)
    prefetch(rows.length, far)
    head = rows.start[people[min(at + uint64(5), end)]]
    for offset in range(0, 64, 16):
        prefetch(rows.items, head + offset)
    start, stop = span(rows, people[min(at + uint64(3), end)])
    for line in range(start + uint64(64), min(stop, start + uint64(256)), uint64(16)):
        prefetch(rows.items, line)
    if len(rows.weights):
        for line in range(start, min(stop, start + uint64(256)), uint64(8)):
            prefetch(rows.weights, line)


@helper
def walked_span(first: Rows, link: Any, second: Rows, longest: int) -> tuple[Any, Any]:
    """The list of the middle at `link`, or none of it if it is too long. Later lists are prefetched."""
    read_ahead(first.items, link, second)
    middle = first.items[link]
    start, stop = span(second, middle)
    return start, stop if second.length[middle] <= longest else start
