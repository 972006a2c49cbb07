"""The walk that is right for every plan: add up each path, then list each user's candidates by index.

Touched candidates are recorded in a two-level bitmap. Draining it gives them sorted at no further
cost, which is all that `pairs` needs.
"""

from typing import Any

import numpy as np
from numba import uint32, uint64
from numpy.typing import NDArray

from mutuals.kernels.intrinsics import lowest_bit
from mutuals.kernels.jit import helper, kernel
from mutuals.kernels.plan import (
    Found,
    Plan,
    is_set,
    may_suggest,
    middle_weight,
    normalised,
    search,
    size_of,
    span,
    strength,
)
from mutuals.kernels.rows import Indices, Rows
from mutuals.kernels.scratch import Scratch, read_ahead, zero_row


@kernel
def general_walk(
    plan: Plan,
    users: Indices,
    min_mutual: int,
    later_only: bool,
    passive: NDArray[np.bool_],
    second_for_passive: Rows,
    scratch: Scratch,
    found: Found,
) -> None:
    """List all candidates, or with `later_only` those after the user, so that each pair comes once.

    A `passive` user's second hop is `second_for_passive`. An empty `found.score` is not filled.
    """
    first, counts, totals = plan.first, scratch.counts, scratch.totals
    summed = len(found.score) > 0 and len(first.weights) + len(plan.weight_by_degree) > 0
    filled = uint64(0)
    for number in range(len(users)):
        user = users[number]
        second = second_for_passive if is_set(passive, user) else plan.second
        unlisted = is_set(plan.unlisted, user)
        begin, end = span(first, user)
        for link in range(begin, end):
            read_ahead(first.items, link, second)
            middle = first.items[link]
            degree = plan.second.length[middle] + unlisted
            if degree > plan.max_degree:
                continue
            start, stop = span(second, middle)
            if later_only:
                start = search(second.items, start, stop, plan.place, user)
            for at in range(start, stop):
                candidate = uint64(second.items[at])
                counts[candidate] += uint32(1)
                scratch.seen[candidate >> uint64(6)] |= _bit(candidate)
                scratch.seen_words[candidate >> uint64(12)] |= _bit(candidate >> uint64(6))
            if summed:
                weight = middle_weight(plan.weight_by_degree, degree)
                for at in range(start, stop):
                    totals[second.items[at]] += strength(first.weights, link, second.weights, at) * weight

        counts[user] = 0
        zero_row(counts, plan.linked, user)
        zero_row(counts, plan.barred, user)
        filled = _drain(plan, user, min_mutual, summed, scratch, found, filled)
        found.offsets[number + 1] = filled


@helper
def _bit(position: Any) -> Any:
    return uint64(1) << (position & uint64(63))


@helper
def _drain(
    plan: Plan, user: Any, min_mutual: int, summed: bool, scratch: Scratch, found: Found, filled: Any
) -> Any:
    user_size = size_of(plan.user_size, user)
    for group in range(len(scratch.seen_words)):
        words, scratch.seen_words[group] = scratch.seen_words[group], 0
        while words:
            word = uint64(group * 64 + lowest_bit(words))
            words &= words - uint64(1)
            bits, scratch.seen[word] = scratch.seen[word], 0
            while bits:
                candidate = (word << uint64(6)) + uint64(lowest_bit(bits))
                bits &= bits - uint64(1)
                count, scratch.counts[candidate] = scratch.counts[candidate], 0
                total = float(count)
                if summed:
                    total, scratch.totals[candidate] = scratch.totals[candidate], 0.0
                if count >= min_mutual and may_suggest(plan.eligible, plan.groups, user, candidate):
                    found.candidates[filled], found.mutual[filled] = candidate, count
                    if len(found.score):
                        size = size_of(plan.candidate_size, candidate)
                        found.score[filled] = normalised(plan.normaliser, total, user_size, size)
                    filled += uint64(1)
    return filled
