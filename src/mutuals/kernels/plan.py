"""The plan that every walk follows, and the few questions that a walk asks of it.

A path runs user -> middle -> candidate. It adds `(first weight * second weight) * middle weight` to the
candidate's total, in the middles' id order, and the normaliser turns the total into the score.
An empty array stands for the plain case, so that all plans share one compiled kernel.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from mutuals.kernels.jit import helper
from mutuals.kernels.rows import Indices, Rows

UNNORMALISED, JACCARD, COSINE = 0, 1, 2
# NumPy scalars, since the GPU takes a plain float for 32 bits.
_TINY_PRODUCT, _RESCALE = np.float64(2.0**-1000), np.float64(2.0**500)


class Plan(NamedTuple):
    # Each user's middles. Spare items must also be people's indices, because walks read ahead.
    first: Rows
    # Each middle's candidates. A row is whole: its length is that middle's degree.
    second: Rows
    # Each candidate's middles, which is `second` transposed. Only passes over chosen rows need it.
    last: Rows
    # Never suggested to the row's owner: people already linked, and people whom a rule bars.
    linked: Rows
    barred: Rows
    # Each person's group numbers, ascending. Without rows, all are in one group.
    groups: Rows
    # Who may be suggested. Empty: everyone.
    eligible: NDArray[np.bool_]
    # True for a user whom the middles' rows leave out, though the degrees that this user sees count them.
    unlisted: NDArray[np.bool_]
    # A middle with a larger degree connects nobody.
    max_degree: int
    # The middle weight for each degree. Empty: 1.
    weight_by_degree: NDArray[np.float64]
    normaliser: int
    user_size: NDArray[np.float64]
    candidate_size: NDArray[np.float64]
    # Each person's place in id order. Empty: their index.
    place: Indices


class Found(NamedTuple):
    """Where a walk leaves its rows: those of `users[i]` are `offsets[i]` to `offsets[i + 1]`."""

    offsets: NDArray[np.int64]
    candidates: Indices
    mutual: Indices
    score: NDArray[np.float64]


@helper
def span(rows: Rows, row: Any) -> tuple[Any, Any]:
    start = uint64(rows.start[row])
    return start, start + uint64(rows.length[row])


@helper
def place_of(place: Indices, person: Any) -> Any:
    return uint64(place[person]) if len(place) else uint64(person)


@helper
def search(items: Indices, low: Any, high: Any, place: Indices, person: Any) -> Any:
    """The first position from `low` to `high` whose item does not come before `person`."""
    wanted = place_of(place, person)
    while low < high:
        half = (low + high) >> uint64(1)
        before = place_of(place, items[half]) < wanted
        low = half + uint64(1) if before else low
        high = high if before else half
    return low


@helper
def is_set(flags: NDArray[np.bool_], person: Any) -> int:
    return int(len(flags) > 0 and flags[person])


@helper
def middle_weight(weight_by_degree: NDArray[np.float64], degree: Any) -> Any:
    return weight_by_degree[degree] if len(weight_by_degree) else 1.0


@helper
def strength(
    first_weights: NDArray[np.float64], link: Any, second_weights: NDArray[np.float64], at: Any
) -> Any:
    return first_weights[link] * second_weights[at] if len(first_weights) else 1.0


@helper
def normalised(normaliser: int, total: Any, user_size: Any, candidate_size: Any) -> Any:
    if normaliser == UNNORMALISED:
        return total
    if normaliser == JACCARD:
        divisor = user_size + candidate_size - total
    elif user_size * candidate_size >= _TINY_PRODUCT:
        divisor = math.sqrt(user_size * candidate_size)
    else:
        # A power of two keeps the product from underflowing, and changes no digit.
        divisor = math.sqrt((user_size * _RESCALE) * (candidate_size * _RESCALE)) / _RESCALE
    return total / divisor if divisor > 0.0 else 0.0


@helper
def size_of(sizes: NDArray[np.float64], person: Any) -> Any:
    return sizes[person] if len(sizes) else 1.0


@helper
def may_suggest(eligible: NDArray[np.bool_], groups: Rows, user: Any, candidate: Any) -> bool:
    if len(eligible) and not eligible[candidate]:
        return False
    if len(groups.start) == 0:
        return True
    mine, my_end = span(groups, user)
    theirs, their_end = span(groups, candidate)
    return overlap(groups.items, mine, my_end, theirs, their_end)


@helper
def overlap(items: Indices, mine: Any, my_end: Any, theirs: Any, their_end: Any) -> bool:
    """Whether two ascending runs of `items` have one in common."""
    while mine < my_end and theirs < their_end:
        if items[mine] == items[theirs]:
            return True
        if items[mine] < items[theirs]:
            mine += uint64(1)
        else:
            theirs += uint64(1)
    return False


@helper
def ranks_before(place: Indices, score: Any, person: Any, other_score: Any, other: Any) -> Any:
    """The ranking: score descending, then id order."""
    earlier = place_of(place, person) < place_of(place, other)
    return (score > other_score) | ((score == other_score) & earlier)
