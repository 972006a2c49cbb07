"""Under a normaliser or link weights one path can win, so many lists are scanned to their end.

These short loops pass over most of each, and return `stop` when nobody further can enter.
"""

from typing import Any

from numba import uint64

from mutuals.kernels.best_scores import Kept, would_enter
from mutuals.kernels.hubs import Shortcuts
from mutuals.kernels.intrinsics import popcount, prefetch
from mutuals.kernels.jit import helper
from mutuals.kernels.plan import Plan, normalised, size_of, strength

# Masks read before the count that is needed is worked out again.
STRIDE = 512
PREFETCHED = 16


@helper
def next_in_walked_list(
    plan: Plan, shortcuts: Shortcuts, user_size: Any, hubs: Any, kept: Kept, room: int, at: Any, stop: Any
) -> Any:
    """The first position from `at` on that would enter by this list and the skipped `hubs`."""
    items, sizes, masks = plan.second.items, plan.candidate_size, shortcuts.hub_mask
    while at < stop:
        candidate, ahead, count = items[at], items[min(at + uint64(PREFETCHED), stop - uint64(1))], 1
        prefetch(sizes, ahead)
        if hubs:
            prefetch(masks, ahead)
            count += popcount(masks[candidate] & hubs)
        score = normalised(plan.normaliser, float(count), user_size, sizes[candidate])
        if would_enter(kept, room, candidate, score):
            break
        at += uint64(1)
    return at


@helper
def next_in_weighted_list(
    plan: Plan, link: Any, weight: Any, user_size: Any, kept: Kept, room: int, at: Any, stop: Any
) -> Any:
    """The first position from `at` on that would enter by its path alone, whose middle has this `weight`."""
    while at < stop:
        candidate = plan.second.items[at]
        total = strength(plan.first.weights, link, plan.second.weights, at) * weight
        score = normalised(plan.normaliser, total, user_size, size_of(plan.candidate_size, candidate))
        if would_enter(kept, room, candidate, score):
            break
        at += uint64(1)
    return at


@helper
def next_in_hub_list(
    plan: Plan,
    shortcuts: Shortcuts,
    user_size: Any,
    other_hubs: Any,
    kept: Kept,
    room: int,
    at: Any,
    stop: Any,
    fewest: int,
) -> tuple[Any, int]:
    """The first position from `at` on that may enter, and the fewest paths that now may.

    The list goes by size, then by id. So a count that is too low here is too low for the rest of it,
    and whoever shares fewer hubs is ruled out by their mask alone.
    """
    most, masks = 1 + popcount(other_hubs), shortcuts.hub_list_masks
    while at < stop:
        candidate = shortcuts.hub_lists.items[at]
        size = plan.candidate_size[candidate]
        # A count above this size belongs to larger people alone, whose ids start over.
        while fewest <= min(most, size) and not would_enter(
            kept, room, candidate, normalised(plan.normaliser, float(fewest), user_size, size)
        ):
            fewest += 1
        if fewest > most:
            break
        for position in range(at, min(at + uint64(STRIDE), stop)):
            if 1 + popcount(masks[position] & other_hubs) >= fewest:
                return uint64(position), fewest
        at += uint64(STRIDE)
    return stop, fewest
