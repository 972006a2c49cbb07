"""Hubs: the middles with the longest lists, which the counting walk can often leave unwalked."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from mutuals.kernels.intrinsics import lowest_bit, popcount
from mutuals.kernels.jit import helper
from mutuals.kernels.plan import middle_weight, place_of, search, span
from mutuals.kernels.rows import Indices, Rows


class Shortcuts(NamedTuple):
    """Facts about a plan's second hop that save work. They never change a result."""

    # All the middles with at least `hub_degree` candidates: 64 at most, in id order.
    hubs: Indices
    hub_degree: int
    # For each person, bit `b` says that `hubs[b]` names them.
    hub_mask: NDArray[np.uint64]
    # A user's hubs are skipped when they hold this many times the paths of the other middles.
    skip_ratio: float
    # The smallest candidate size in each middle's list. Empty: 1.
    smallest_size: NDArray[np.float64]
    # Row `b` is the eligible part of the list of `hubs[b]`. Under a normaliser it goes by size before id.
    hub_lists: Rows
    # Under a normaliser, the hub mask of each item of `hub_lists`.
    hub_list_masks: NDArray[np.uint64]


class Load(NamedTuple):
    """A user's hubs, as a mask, the paths through them, and the paths through the other middles."""

    hubs: Any
    hub_paths: int
    other_paths: int


@helper
def load_of(first: Rows, second: Rows, place: Indices, shortcuts: Shortcuts, user: Any, longest: int) -> Load:
    hubs, mask, hub_paths, other_paths = shortcuts.hubs, uint64(0), 0, 0
    start, stop = span(first, user)
    for link in range(start, stop):
        middle = first.items[link]
        length = second.length[middle]
        if length > longest:
            continue
        if length < shortcuts.hub_degree:
            other_paths += length
        else:
            hub_paths += length
            mask |= uint64(1) << search(hubs, uint64(0), uint64(len(hubs)), place, middle)
    return Load(mask, hub_paths, other_paths)


@helper
def total_through(
    by_degree: NDArray[np.float64],
    length: Indices,
    unlisted: int,
    place: Indices,
    hubs: Indices,
    mask: Any,
    middle: Any,
) -> Any:
    """The total of one path through `middle` and one through each hub in `mask`, added in id order."""
    if len(by_degree) == 0:
        return float(1 + popcount(mask))
    total, own = 0.0, middle_weight(by_degree, length[middle] + unlisted)
    while mask:
        hub = hubs[lowest_bit(mask)]
        mask &= mask - uint64(1)
        if place_of(place, middle) < place_of(place, hub):
            total, own = total + own, 0.0
        total += by_degree[length[hub] + unlisted]
    return total + own


@helper
def shortest_hub(mask: Any, hubs: Indices, length: Indices) -> int:
    shortest = lowest_bit(mask)
    while mask:
        if length[hubs[lowest_bit(mask)]] < length[hubs[shortest]]:
            shortest = lowest_bit(mask)
        mask &= mask - uint64(1)
    return shortest
