"""The counting walk's shortlist: the candidates with more than one walked path."""

from typing import Any

from numba import uint8, uint32, uint64

from mutuals.kernels.hubs import Shortcuts
from mutuals.kernels.intrinsics import lowest_bit, prefetch
from mutuals.kernels.jit import helper
from mutuals.kernels.plan import Plan, is_set, middle_weight, span, strength
from mutuals.kernels.rows import Indices, Rows
from mutuals.kernels.scratch import CLOSED, REPEAT_BATCH, Scratch, walked_span

# The one stamp that no user gets.
SHORTLISTED = 255


@helper
def count_repeats(first: Rows, second: Rows, user: Any, longest: int, scratch: Scratch) -> Any:
    """Shortlist those in two walked lists or more, with all but their first path in `counts`."""
    stamps, repeats, people = scratch.stamps, scratch.repeats, len(scratch.counts)
    if scratch.highest[0] == SHORTLISTED - 1:
        scratch.highest[0] = 0
        for person in range(people):
            stamps[person] = 0
    scratch.highest[0] += 1
    stamp, pending, listed = uint8(scratch.highest[0]), uint64(0), uint64(0)
    begin, end = span(first, user)
    for link in range(begin, end):
        start, stop = walked_span(first, link, second, longest)
        for at in range(start, stop):
            candidate = repeats[pending] = second.items[at]
            pending += uint64(stamps[candidate] == stamp)
            stamps[candidate] = stamp
        if pending > REPEAT_BATCH or link + uint64(1) == end:
            pending, listed = uint64(0), _count_pending(scratch, pending, listed)
    return listed


@helper
def count_unseated(first: Rows, second: Rows, user: Any, longest: int, scratch: Scratch) -> Any:
    """What `count_repeats` gives, where many people share a seat.

    Each path takes its candidate's seat, and whoever sat there is counted. So every path ends up either
    seated or counted. A seat holds an index plus a base, which rises past all that earlier users left.
    """
    seats, repeats, counts, shortlist = scratch.seats, scratch.repeats, scratch.counts, scratch.shortlist
    if scratch.highest[0] + len(counts) >= 1 << 32:
        scratch.highest[0] = 0
        for seat in range(len(seats)):
            seats[seat] = 0
    base, low_bits = uint32(scratch.highest[0] + 1), uint32(len(seats) - 1)
    scratch.highest[0] += len(counts)
    pending = listed = uint64(0)
    begin, end = span(first, user)
    for link in range(begin, end):
        start, stop = walked_span(first, link, second, longest)
        for at in range(start, stop):
            candidate = second.items[at]
            unseated = repeats[pending] = seats[candidate & low_bits]
            pending += uint64(unseated >= base)
            seats[candidate & low_bits] = candidate + base
        if pending > REPEAT_BATCH or link + uint64(1) == end:
            for at in range(pending):
                repeats[at] -= base
            pending, listed = uint64(0), _count_pending(scratch, pending, listed)
    repeated = uint64(0)
    for at in range(listed):
        candidate = shortlist[repeated] = shortlist[at]
        counts[candidate] -= uint32(seats[candidate & low_bits] != candidate + base)
        repeated += uint64(counts[candidate] > 0)
    return repeated


@helper
def _count_pending(scratch: Scratch, pending: Any, listed: Any) -> Any:
    repeats, counts = scratch.repeats, scratch.counts
    for at in range(pending):
        prefetch(counts, repeats[at])
    for at in range(pending):
        candidate = scratch.shortlist[listed] = repeats[at]
        listed += uint64(counts[candidate] == 0)
        counts[candidate] += uint32(1)
    return listed


@helper
def sum_shortlist(
    plan: Plan, shortcuts: Shortcuts, user: Any, skipped: Any, longest: int, listed: Any, scratch: Scratch
) -> None:
    """Walk again, reading only, to add up the shortlist's paths in id order."""
    stamps, shortlist, hits, second = scratch.stamps, scratch.shortlist, scratch.repeats, plan.second
    low_bits = uint32(len(stamps) - 1)
    for at in range(listed):
        stamps[shortlist[at] & low_bits] = SHORTLISTED
    begin, end = span(plan.first, user)
    for link in range(begin, end):
        middle, hit = plan.first.items[link], uint64(0)
        weight = middle_weight(plan.weight_by_degree, second.length[middle] + is_set(plan.unlisted, user))
        if second.length[middle] <= longest:
            start, stop = span(second, middle)
            for at in range(start, stop):
                hits[hit] = at - start
                hit += uint64(stamps[second.items[at] & low_bits] == SHORTLISTED)
            for number in range(hit):
                at = start + uint64(hits[number])
                # Someone else may share the stamp.
                if not len(scratch.seats) or scratch.counts[second.items[at]]:
                    share = strength(plan.first.weights, link, second.weights, at) * weight
                    scratch.totals[second.items[at]] += share
        elif skipped and middle == shortcuts.hubs[lowest_bit(skipped)]:
            bit = uint64(lowest_bit(skipped))
            skipped &= skipped - uint64(1)
            for at in range(listed):
                candidate = hits[hit] = shortlist[at]
                hit += (shortcuts.hub_mask[candidate] >> bit) & uint64(1)
            for number in range(hit):
                scratch.totals[hits[number]] += weight
    for at in range(listed):
        stamps[shortlist[at] & low_bits] = 0


@helper
def close(person: Any, counts: Indices, shortlist: Indices, closed: Any) -> Any:
    """Keep `person` from being offered. The shortlist's tail records whose count must be reset."""
    shortlist[closed] = person
    closed += uint64(counts[person] == 0)
    counts[person] = CLOSED
    return closed


@helper
def close_row(rows: Rows, user: Any, counts: Indices, shortlist: Indices, closed: Any) -> Any:
    if len(rows.start):
        start, stop = span(rows, user)
        for at in range(start, stop):
            closed = close(rows.items[at], counts, shortlist, closed)
    return closed
