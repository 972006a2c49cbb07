"""From what a walk found to a block of results."""

import numpy as np

from mutuals.engines.passes import explained
from mutuals.engines.workspace import borrowed_scratch
from mutuals.graph.block import Block
from mutuals.kernels.plan import Found
from mutuals.kernels.ranking import rank_rows, rank_rows_by_count
from mutuals.kernels.rows import NO_INDICES, NO_NUMBERS, Indices
from mutuals.query.job import Job


def new_found(users: int, rows: int, *, scored: bool = True) -> Found:
    people, mutual = np.empty(rows, np.uint32), np.empty(rows, np.uint32)
    return Found(np.zeros(users + 1, np.int64), people, mutual, np.empty(rows) if scored else NO_NUMBERS)


_NOTHING = new_found(0, 0)


def ranked(job: Job, every: Found) -> Found:
    """Each user's best k of `every`. Rows that have no scores must be in id order."""
    rows, scored = np.minimum(np.diff(every.offsets), job.k).sum(), every.score.size > 0
    best = new_found(len(every.offsets) - 1, rows, scored=scored)
    if scored:
        rank_rows(every, job.plan.place, job.k, best)
    else:
        with borrowed_scratch(job.people) as scratch:
            rank_rows_by_count(every, job.k, scratch.counts, best)
    return best


def block_of(job: Job, users: Indices, found: Found) -> Block:
    """The rows found, with the columns that the job asks for."""
    rows, options = found.offsets[-1], job.options
    mutual = found.mutual[:rows] if job.ranked or options.counts else None
    score = found.score[:rows] if job.scored else None
    block = Block(job.people, job.ranked, users, found.offsets, found.candidates[:rows], mutual, score)
    return explained(block, job.plan, options.explain) if options.explain else block


def empty_block(job: Job) -> Block:
    return block_of(job, NO_INDICES, _NOTHING)
