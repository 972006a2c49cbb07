"""Run a job on this machine's cores."""

from collections.abc import Iterable

import numpy as np

from mutuals.engines.found import block_of, empty_block, new_found, ranked
from mutuals.engines.ranges import Range, cut_into_ranges, estimate_paths
from mutuals.engines.shortcuts import NO_SHORTCUTS, find_shortcuts, hubs_hold_most_paths
from mutuals.engines.workspace import borrowed_scratch
from mutuals.graph.block import Block
from mutuals.graph.results import Results
from mutuals.kernels import best_counts
from mutuals.kernels.counting_walk import counting_walk
from mutuals.kernels.general_walk import general_walk
from mutuals.kernels.hubs import Shortcuts
from mutuals.kernels.rows import Indices
from mutuals.parallel import thread_count
from mutuals.query.job import Job

# A range is short enough to keep Ctrl-C and progress prompt, and long enough to be worth a thread.
MOST_PATHS, FEWEST_PATHS = 1 << 24, 1 << 18
MOST_ROWS = 1 << 19
# With a larger k few candidates can be passed over, and the general walk is as fast.
LARGEST_COUNTED_K = 1000


def run_locally(job: Job) -> Results[Range]:
    shortcuts = find_shortcuts(job) if can_skip_hubs(job) else NO_SHORTCUTS
    if _sorts_by_count(job) and not hubs_hold_most_paths(job, shortcuts):
        shortcuts = NO_SHORTCUTS
    threads, counting = job.options.threads, _counting_pays(job, shortcuts)

    def ranges() -> Iterable[tuple[Range, float]]:
        if counting and len(job.users) == 1:
            return [(Range(slice(1), job.k), 1.0)]
        paths = estimate_paths(job, shortcuts)
        rows = np.minimum(paths, job.k if counting else len(job.people))
        # Several ranges a thread let all finish together.
        even_share = int(paths.sum()) // (8 * thread_count(threads))
        return cut_into_ranges(paths, rows, min(max(even_share, FEWEST_PATHS), MOST_PATHS), MOST_ROWS)

    def compute(task: Range) -> Block:
        return walk(job, job.users[task.part], task.most_rows, shortcuts)

    return Results(empty_block(job), ranges, compute, threads)


def walk(job: Job, users: Indices, most_rows: int, shortcuts: Shortcuts = NO_SHORTCUTS) -> Block:
    """The rows of `users`, on this thread. Their number of paths will do for `most_rows`."""
    plan, least, counting = job.plan, job.min_mutual, _counting_pays(job, shortcuts)
    room = min(most_rows, len(users) * (job.k if counting else len(job.people)))
    plain = _is_plain(job) and not (counting and job.k > best_counts.LARGEST_K)
    found = new_found(len(users), room, scored=job.scored or (job.ranked and not plain))
    with borrowed_scratch(job.people) as scratch:
        if counting:
            counting_walk(plain)(plan, shortcuts, users, job.k, least, scratch, found)
        else:
            general_walk(
                plan, users, least, not job.ranked, job.passive, job.second_for_passive, scratch, found
            )
    return block_of(job, users, ranked(job, found) if job.ranked and not counting else found)


def _is_plain(job: Job) -> bool:
    """Whether rows go by their counts, and ties by index."""
    plan = job.plan
    weighs = plan.normaliser or plan.weight_by_degree.size or plan.first.weights.size
    return not (job.scored or weighs or plan.place.size)


def _sorts_by_count(job: Job) -> bool:
    """With such a k, sorting all candidates by count beats a heap: by two to four times on social-1m."""
    return job.k > best_counts.LARGEST_K and _is_plain(job)


def _counting_pays(job: Job, shortcuts: Shortcuts) -> bool:
    return _can_count(job) and (shortcuts.hubs.size > 0 or not _sorts_by_count(job))


def _can_count(job: Job) -> bool:
    return job.ranked and (job.options.k or np.inf) <= LARGEST_COUNTED_K


def can_skip_hubs(job: Job) -> bool:
    return _can_count(job) and not job.plan.first.weights.size
