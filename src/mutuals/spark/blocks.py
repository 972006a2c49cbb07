"""The last step: users are cut into blocks, and each block gets the lists that it needs, once each.

Sampled ids cut the users into cells, and a block is a run of cells. A list goes to a block when its first
cell there is reached, which is when the cell before that wanted it lies outside. So counting entries by
cell, and by the rough size of the gap to that earlier cell, bounds what any run of cells receives.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mutuals.arrays import running_total
from mutuals.engines.local import can_skip_hubs, run_locally
from mutuals.engines.ranges import USER_COST
from mutuals.graph.build import transposed
from mutuals.graph.results import Results
from mutuals.kernels.rows import Indices
from mutuals.query.job import Job
from mutuals.spark.parcel import Parcel, distinct_pairs, grouped, lists_of, merge, pack
from mutuals.spark.region import REVERSED, job_in, rows_in
from mutuals.spark.setting import DRIVER, PAIR_RULES, Letters, Setting
from mutuals.spark.shards import Shard

# What a user needs of their own, besides the `lists` of their middles.
_OWN_LISTS = {"friends": ["lists"], "listed": ["named_by", "linked"], "follows": ["lists"]}
_PAIR_FACTS = [rule + ending for rule in PAIR_RULES for ending in ("", REVERSED)]


class Load(NamedTuple):
    """For each cell, its paths, and the entries that it wants by the class of the gap."""

    work: NDArray[Any]
    entries: NDArray[np.float64]


class Cut(NamedTuple):
    # Each block's first cell, and the most entries that it receives.
    starts: list[int]
    entries: list[int]


@dataclass(frozen=True)
class _Wants:
    """Who in a shard's lists needs which of them."""

    job: Job
    # The shard's own people who are users.
    users: Indices
    # A path's first link: `asker[i]` is a user and `middle[i]` one of their middles.
    middle: Indices
    asker: Indices

    @classmethod
    def of(cls, shard: Shard, setting: Setting) -> "_Wants":
        job = job_in(shard.parcel, setting)
        is_user = np.zeros(len(job.people), np.bool_)
        is_user[job.users] = True
        degree = job.plan.second.length[shard.owned]
        middles = shard.owned[(degree > 0) & (degree <= job.plan.max_degree)]
        askers = lists_of(
            rows_in(shard.parcel, "named_by" if setting.links == "follows" else "lists"), middles
        )
        asks = is_user[askers.items]
        return cls(
            job, shard.owned[is_user[shard.owned]], middles.repeat(askers.length)[asks], askers.items[asks]
        )

    def lists(self, range_of: NDArray[np.int32], setting: Setting) -> tuple[Indices, NDArray[np.int32]]:
        """Each owner of one of the `lists`, with each range that wants it."""
        wanted = [(self.middle, range_of[self.asker])]
        if "lists" in _OWN_LISTS[setting.links]:
            wanted.append((self.users, range_of[self.users]))
        return distinct_pairs(wanted)

    def paths(self, hub_degree: int) -> NDArray[np.int64]:
        """How many paths the local engine will walk from each first link."""
        job = self.job
        if not job.ranked:
            # A pair is found from its earlier end, which walks only the rest of the list.
            return self.middle.searchsorted(self.middle, "right") - np.arange(len(self.middle))
        paths = job.plan.second.length[self.middle].astype(np.int64)
        return np.minimum(paths, max(hub_degree, job.k)) if can_skip_hubs(job) else paths


def weigh(setting: Setting, cells: pa.Array, hub_degree: int, _: int, shards: Iterator[Shard]) -> Letters:
    """Each shard's share of the load, all to one task."""
    count = len(cells) + 1
    # The last class is for the first cell that wants a list.
    classes = int(_class_of(count)) + 2
    for shard in shards:
        wants, cell_of = _Wants.of(shard, setting), setting.ranges_of(shard.parcel.ids, cells)
        own_cells = cell_of[wants.users]
        users = np.bincount(own_cells, minlength=count)
        work = np.bincount(cell_of[wants.asker], wants.paths(hub_degree), count) + USER_COST * users

        owner, cell = wants.lists(cell_of, setting)
        is_first = np.diff(owner.view(np.int32), prepend=-1) > 0
        gap_class = np.where(is_first, classes - 1, _class_of(np.diff(cell, prepend=0).clip(1)))
        length = rows_in(shard.parcel, "lists").length[owner]
        entries = np.bincount(cell * classes + gap_class, length, count * classes).astype(np.float64)
        entries = entries.reshape(count, -1)
        for name in set(_OWN_LISTS[setting.links]) - {"lists"}:
            entries[:, -1] += np.bincount(own_cells, rows_in(shard.parcel, name).length[wants.users], count)
        # A user without friends takes room too.
        entries[:, -1] += users
        yield 0, Load(work, entries)


def cut(fewest: int, most_entries: int, _: int, loads: Iterator[Load]) -> Letters:
    """`fewest` blocks of equal work, cut again wherever one would receive more than `most_entries`."""
    work, entries = next(loads)
    for load in loads:
        work, entries = work + load.work, entries + load.entries
    with_gap_from = entries[:, ::-1].cumsum(axis=1)[:, ::-1]
    every_list = entries[:, -1].sum()
    done = running_total(work.astype(np.int64))
    even = ((done[:-1] + done[1:]) / 2).searchsorted(np.arange(1, fewest) * (done[-1] / fewest))
    blocks = Cut([], [])
    for start, end in pairwise(np.unique([0, *even, len(work)]).tolist()):
        while start < end:
            cells = np.arange(start, end)
            received = with_gap_from[cells, _class_of(cells - start + 1)].cumsum().clip(max=every_list)
            taken = max(int(received.searchsorted(most_entries, "right")), 1)
            blocks.starts.append(start)
            blocks.entries.append(int(received[taken - 1]))
            start += taken
    yield DRIVER, blocks


def _class_of(gap: Any) -> Any:
    """With four classes to a doubling, the bound is about a tenth above the truth on social-100k."""
    return (4 * np.log2(gap)).astype(np.intp)


def send_lists(setting: Setting, bounds: pa.Array, _: int, shards: Iterator[Shard]) -> Letters:
    """One parcel from each shard to each block that wants any of it."""
    for shard in shards:
        parcel, wants = shard.parcel, _Wants.of(shard, setting)
        block_of = setting.ranges_of(parcel.ids, bounds)
        owner, block = wants.lists(block_of, setting)
        owners = {number: owner[at] for number, at in grouped(block)}
        users = {number: wants.users[at] for number, at in grouped(block_of[wants.users])}
        rows = {name: rows_in(parcel, name) for name in ("lists", *_OWN_LISTS[setting.links])}
        for number in sorted({*owners, *users}):
            own = users.get(number, owner[:0])
            chosen = dict.fromkeys(rows, own) | {"lists": owners.get(number, owner[:0])}
            lists = {name: lists_of(rows[name], people) for name, people in chosen.items()}
            yield number, pack(parcel.ids, own, lists, parcel.facts, of_owners=_PAIR_FACTS)


def run_block(setting: Setting, bounds: pa.Array, block: int, parcels: Iterator[Parcel]) -> Results[Any]:
    """The local engine's results for the users of one block."""
    job = job_in(merge(parcels, setting), setting)
    start, stop = job.users.searchsorted(setting.edges(job.people.ids, bounds)[block : block + 2])
    # Who names a candidate is known only as far as this block's middles go, which is all that `via` needs.
    plan = job.plan._replace(last=transposed(job.plan.second)) if setting.options.explain else job.plan
    return run_locally(replace(job, plan=plan, users=job.users[start:stop]))
