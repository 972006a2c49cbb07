"""The best k of each user, without scoring most candidates.

Nearly all candidates are reached by one path, and few of those can win. So, for each user:

1. Stamp one byte a path, and count only the candidates met again. They form the shortlist.
   A hub's list is skipped where it outweighs the rest: a bit mask says which hubs name a candidate.
2. Score the shortlist exactly.
3. Everyone else is in one walked list at most, and in some skipped ones, which bounds their score.
   Scan each list only while that bound could still enter the best k.

The bounds are the score's own arithmetic on a superset of its terms. Rounding is monotonic, so they
hold to the last bit and ties come out right. Link weights leave no bound, and allow no hubs.
Step 3 is the MaxScore idea of Turtle and Flood (1995). A crowded user's counts go to `tally` instead.
"""

import math
from functools import cache
from typing import Any

from numba import uint32, uint64

from mutuals.kernels import best_counts, best_scores
from mutuals.kernels.hubs import Shortcuts, load_of, shortest_hub, total_through
from mutuals.kernels.intrinsics import popcount
from mutuals.kernels.jit import kernel
from mutuals.kernels.plan import Found, Plan, is_set, may_suggest, normalised, size_of, span, strength
from mutuals.kernels.rows import Indices
from mutuals.kernels.scans import next_in_hub_list, next_in_walked_list, next_in_weighted_list
from mutuals.kernels.scratch import CLOSED, Scratch
from mutuals.kernels.shortlist import close, close_row, count_repeats, count_unseated, sum_shortlist
from mutuals.kernels.tally import MOST_MIDDLES, offer_tallied


@cache
def counting_walk(plain: bool) -> Any:
    """The kernel. The `plain` one, compiled without the rest, suits only what `best_counts` can rank."""
    best = best_counts if plain else best_scores

    @kernel
    def walk(
        plan: Plan,
        shortcuts: Shortcuts,
        users: Indices,
        k: int,
        min_mutual: int,
        scratch: Scratch,
        found: Found,
    ) -> None:
        first, second, place, hubs = plan.first, plan.second, plan.place, shortcuts.hubs
        counts, shortlist, by_degree = scratch.counts, scratch.shortlist, plan.weight_by_degree
        normaliser, sizes, base = plan.normaliser, plan.candidate_size, uint64(0)
        weighted = len(first.weights) > 0
        summed = weighted or len(by_degree) > 0
        for number in range(len(users)):
            user, kept, room = users[number], best.begin(found, place, scratch, base), k
            unlisted, user_size = is_set(plan.unlisted, user), size_of(plan.user_size, user)
            skipped, longest = uint64(0), plan.max_degree - unlisted
            load = load_of(first, second, place, shortcuts, user, longest)
            skips = load.hub_paths > shortcuts.skip_ratio * load.other_paths
            walked = load.other_paths + (0 if skips else load.hub_paths)
            if plain and walked > scratch.crowd and first.length[user] <= MOST_MIDDLES:
                room = offer_tallied(plan, shortcuts, user, load, longest, k, min_mutual, scratch, kept)
                base = found.offsets[number + 1] = best.finish(kept, k, room)
                continue
            if skips:
                skipped, longest = load.hubs, shortcuts.hub_degree - 1
            if len(scratch.seats):
                listed = count_unseated(first, second, user, longest, scratch)
            else:
                listed = count_repeats(first, second, user, longest, scratch)
            if not plain and summed:
                sum_shortlist(plan, shortcuts, user, skipped, longest, listed, scratch)
            closed = close(user, counts, shortlist, listed)
            closed = close_row(plan.linked, user, counts, shortlist, closed)
            closed = close_row(plan.barred, user, counts, shortlist, closed)

            for entry in range(listed):
                candidate = shortlist[entry]
                count = counts[candidate] + 1
                if skipped:
                    count += popcount(shortcuts.hub_mask[candidate] & skipped)
                score = count
                if not plain:
                    total = float(count)
                    if summed:
                        total, scratch.totals[candidate] = scratch.totals[candidate], 0.0
                    score = normalised(normaliser, total, user_size, size_of(sizes, candidate))
                if (
                    best.would_enter(kept, room, candidate, score)
                    and min_mutual <= count < CLOSED
                    and may_suggest(plan.eligible, plan.groups, user, candidate)
                ):
                    room = best.enter(kept, k, room, (candidate, uint32(count), score))

            # The walked lists, then the hubs. A hub's scan settles all that it names, so it leaves the bound.
            link, end = span(first, user)
            if plain and not best.would_enter(kept, room, 0, 1 + popcount(skipped)):
                link, skipped = end, uint64(0)
            while link < end or skipped:
                by_size = link == end and normaliser != 0
                if link < end:
                    middle = first.items[link]
                    link += uint64(1)
                    if second.length[middle] > longest:
                        continue
                    items, (start, stop) = second.items, span(second, middle)
                else:
                    bit = shortest_hub(skipped, hubs, second.length)
                    middle, skipped = hubs[bit], skipped ^ (uint64(1) << uint64(bit))
                    items, (start, stop) = shortcuts.hub_lists.items, span(shortcuts.hub_lists, bit)
                most = 1 + popcount(skipped)
                bound: float = most
                if not plain:
                    best_total = total_through(
                        by_degree, second.length, unlisted, place, hubs, skipped, middle
                    )
                    smallest = max(size_of(shortcuts.smallest_size, middle), float(most))
                    bound = math.inf if weighted else normalised(normaliser, best_total, user_size, smallest)
                at, fewest = start if most >= min_mutual else stop, min_mutual
                while at < stop:
                    if not plain and by_size:
                        at, fewest = next_in_hub_list(
                            plan, shortcuts, user_size, skipped, kept, room, at, stop, fewest
                        )
                    elif not best.would_enter(kept, room, items[at], bound):
                        break
                    elif not plain and weighted:
                        at = next_in_weighted_list(
                            plan, link - uint64(1), best_total, user_size, kept, room, at, stop
                        )
                    elif not plain and normaliser and not summed:
                        at = next_in_walked_list(plan, shortcuts, user_size, skipped, kept, room, at, stop)
                    if at == stop:
                        break
                    candidate = items[at]
                    shared = shortcuts.hub_mask[candidate] & skipped if skipped else skipped
                    score = count = 1 + popcount(shared)
                    if not plain:
                        total = total_through(by_degree, second.length, unlisted, place, hubs, shared, middle)
                        total *= strength(first.weights, link - uint64(1), second.weights, at)
                        score = normalised(normaliser, total, user_size, size_of(sizes, candidate))
                    if (
                        best.would_enter(kept, room, candidate, score)
                        and count >= min_mutual
                        and counts[candidate] == 0
                        and may_suggest(plan.eligible, plan.groups, user, candidate)
                    ):
                        room = best.enter(kept, k, room, (candidate, uint32(count), score))
                        closed = close(candidate, counts, shortlist, closed)
                    at += uint64(1)

            for entry in range(closed):
                counts[shortlist[entry]] = 0
            base = found.offsets[number + 1] = best.finish(kept, k, room)

    return walk
