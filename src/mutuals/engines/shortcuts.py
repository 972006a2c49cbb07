"""Prepare what the counting walk can use to skip work."""

from functools import partial

import numpy as np

from mutuals.arrays import running_total
from mutuals.kernels.hubs import Shortcuts
from mutuals.kernels.row_facts import least_over_items
from mutuals.kernels.rows import NO_INDICES, NO_NUMBERS, NO_ROWS, Indices, Rows
from mutuals.query.job import Job
from mutuals.query.plan import NO_DEGREE_CAP, everyone, for_each_row

MOST_HUBS = 64
# Shorter lists are walked as fast as their masks are looked up.
SMALLEST_HUB = 256
# From 0.2 to 2 there is little to choose on social-1m or celebrity-200k; 0 triples the time of the first.
SKIP_RATIO = 1.0
# Finding shortcuts takes a pass over all people, which a job for few of them would not win back.
WORTHWHILE_SHARE = 1 / 256
# Hubs hold 0.95 of the paths of celebrity-200k, and 0.18 of those of social-1m.
MOST_PATHS_SHARE = 0.8

_NO_MASKS = np.empty(0, np.uint64)
NO_SHORTCUTS = Shortcuts(NO_INDICES, NO_DEGREE_CAP, _NO_MASKS, SKIP_RATIO, NO_NUMBERS, NO_ROWS, _NO_MASKS)


def least_hub_degree(lengths: Indices) -> int:
    degrees = np.sort(lengths[lengths >= SMALLEST_HUB])
    return int(degrees[-MOST_HUBS - 1]) + 1 if len(degrees) > MOST_HUBS else SMALLEST_HUB


def find_shortcuts(job: Job) -> Shortcuts:
    if len(job.users) <= WORTHWHILE_SHARE * len(job.people):
        return NO_SHORTCUTS
    plan, second = job.plan, job.plan.second
    hub_degree = least_hub_degree(second.length)
    hubs = np.flatnonzero(second.length >= hub_degree).astype(np.uint32)
    if plan.place.size:
        hubs = hubs[plan.place[hubs].argsort()]
    hub_mask = np.zeros(len(second.length), np.uint64)
    lists = [second.items[second.start[hub] :][: second.length[hub]] for hub in hubs]
    for bit, named in enumerate(lists):
        hub_mask[named] |= np.uint64(1 << bit)
    if plan.eligible.size:
        lists = [named[plan.eligible[named]] for named in lists]
    smallest_size = NO_NUMBERS
    if plan.normaliser:
        least = partial(least_over_items, second, plan.candidate_size)
        smallest_size = for_each_row(least, everyone(second), np.float64, job.options.threads)
        lists = [named[plan.candidate_size[named].argsort(kind="stable")] for named in lists]
    lengths = np.array([len(named) for named in lists], np.uint32)
    hub_lists = Rows(running_total(lengths)[:-1], lengths, np.concatenate([NO_INDICES, *lists]), NO_NUMBERS)
    list_masks = hub_mask[hub_lists.items] if plan.normaliser else _NO_MASKS
    return Shortcuts(hubs, hub_degree, hub_mask, SKIP_RATIO, smallest_size, hub_lists, list_masks)


def hubs_hold_most_paths(job: Job, shortcuts: Shortcuts) -> bool:
    if not shortcuts.hubs.size:
        return False
    paths = np.square(job.plan.second.length, dtype=np.float64)
    return bool(paths[shortcuts.hubs].sum() > MOST_PATHS_SHARE * paths.sum())
