"""The best k by count of a crowded user: one whose paths reach a fair share of all people.

Most such paths meet someone again, so a shortlist saves nothing. Each path adds one to a small counter
and does no more. Then all counters are compared with the k-th best count, `LANES` at a time.
Indices must be in id order, so that a later candidate never wins a tie.
"""

from typing import Any

from numba import uint16, uint64

from mutuals.kernels import best_counts
from mutuals.kernels.hubs import Load, Shortcuts
from mutuals.kernels.intrinsics import LANES, lanes_above, lowest_bit, popcount
from mutuals.kernels.jit import helper
from mutuals.kernels.plan import Plan, may_suggest, span
from mutuals.kernels.scratch import Scratch, walked_span, zero_row

# A counter has 16 bits.
MOST_MIDDLES = (1 << 16) - 1
# A pass over all hub masks costs about one path for this many people. An estimate, not tuned.
PEOPLE_A_HUB_PATH = 2


@helper
def offer_tallied(
    plan: Plan,
    shortcuts: Shortcuts,
    user: Any,
    load: Load,
    longest: int,
    k: int,
    min_mutual: int,
    scratch: Scratch,
    kept: best_counts.Kept,
) -> int:
    """Fill `kept`, which is empty, and return the room left."""
    first, second, tally, masks = plan.first, plan.second, scratch.tally, shortcuts.hub_mask
    if load.hub_paths * PEOPLE_A_HUB_PATH > len(masks):
        longest = shortcuts.hub_degree - 1
        for person in range(uint64(len(masks))):
            tally[person] = popcount(masks[person] & load.hubs)
    begin, end = span(first, user)
    for link in range(begin, end):
        start, stop = walked_span(first, link, second, longest)
        for at in range(start, stop):
            tally[second.items[at]] += uint16(1)
    tally[user] = 0
    zero_row(tally, plan.linked, user)
    zero_row(tally, plan.barred, user)

    room, bar = k, min(min_mutual - 1, MOST_MIDDLES)
    for group in range(uint64(0), uint64(len(tally)), uint64(LANES)):
        above = lanes_above(tally, group, bar)
        while above:
            candidate = group + uint64(lowest_bit(above))
            above &= above - uint64(1)
            count = tally[candidate]
            if count > bar and may_suggest(plan.eligible, plan.groups, user, candidate):
                room = best_counts.enter(kept, k, room, (candidate, count, count))
                bar = max(bar, best_counts.last_count(kept))
        for lane in range(uint64(LANES)):
            tally[group + lane] = 0
    return room
