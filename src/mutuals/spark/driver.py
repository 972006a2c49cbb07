"""The driver's part: it orders the steps, and sees only samples and totals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from mutuals.api import check_keywords, warn_of_idle_time
from mutuals.arrays import to_arrow
from mutuals.engines.found import empty_block
from mutuals.engines.shortcuts import least_hub_degree
from mutuals.errors import MutualsError, UsageError
from mutuals.graph.block import Block
from mutuals.graph.ids import as_text
from mutuals.graph.results import Results
from mutuals.notices import counted, log
from mutuals.query.job import check_pairs_links
from mutuals.query.options import JOB_OPTIONS, QueryOptions
from mutuals.query.rules import note_ungrouped
from mutuals.read.options import ReadOptions
from mutuals.read.pieces import Piece
from mutuals.read.times import moment
from mutuals.spark import blocks, neighbours, rules
from mutuals.spark.budget import Budget, task_memory
from mutuals.spark.chunks import Chunk, Source
from mutuals.spark.deal import Dealer
from mutuals.spark.parcel import Parcel
from mutuals.spark.region import job_in
from mutuals.spark.setting import DRIVER, Letters, Setting
from mutuals.spark.shards import Census, build
from mutuals.spark.survey import Survey
from mutuals.write.dialects import widest_id
from mutuals.write.options import MAX_PARTS

if TYPE_CHECKING:
    from mutuals.spark.mail import Mail, Post


@dataclass(frozen=True)
class Prepared:
    """A job whose blocks are chosen. Asking for anything made from `parcels` runs them."""

    parcels: "Mail"
    blocks: int
    run_block: Callable[[int, Iterator[Any]], Results[Any]]
    # Shows the columns. Its one person has the widest id.
    empty: Block


def checked_options(job: str, keywords: Mapping[str, Any]) -> tuple[QueryOptions, ReadOptions]:
    check_keywords(keywords, [*JOB_OPTIONS[job], *ReadOptions.declarations()])
    options, reading = QueryOptions.pick(keywords), ReadOptions.pick(keywords)
    if options.state is not None:
        raise UsageError("--engine spark cannot replay --state; use --engine local")
    if job == "pairs":
        check_pairs_links(reading.links)
    warn_of_idle_time(reading)
    return options, reading


def prepare(
    post: "Post",
    source: Source,
    options: QueryOptions,
    reading: ReadOptions,
    *,
    ranked: bool,
    fewest: int = 1,
) -> Prepared:
    """Read the input into shards, and cut its users into at least `fewest` blocks if there are enough."""
    cached: list[Mail] = []

    def keep(mail: "Mail") -> "Mail":
        cached.append(mail.keep())
        return cached[-1]

    try:
        chunks = keep(source.chunks)
        survey = Survey(source, chunks.reports(), reading)
        sample, order = survey.sample.ids, reading.id_order
        weighted = reading.weight is not None or reading.half_life is not None
        setting = Setting(ranked, rules.as_facts(options), reading.links, order, sample.type, weighted)
        budget = Budget(task_memory(options), sample.nbytes / len(sample), setting)
        cores = options.threads or post.cores()

        starts = survey.even_bounds(max(cores, survey.ends // budget.shard_ends + 1))
        as_of = _as_of(chunks, survey.dates, reading)
        dealer = Dealer(setting, starts, survey.dates, reading.half_life, as_of)
        dealt = reduce(or_, rules.mentions(post, options, chunks, order), chunks).map(dealer.deal)
        shards = keep(dealt.deliver(len(starts) + 1).map(partial(build, setting, starts)))
        censuses: list[Census] = shards.reports()
        survey.report(censuses)
        if setting.has("groups"):
            note_ungrouped(sum(each.people - each.in_groups for each in censuses))

        if rounds := neighbours.rounds(setting):
            for names in rounds:
                told = shards.map(partial(neighbours.tell, setting, starts, names))
                shards = told.deliver(len(starts) + 1).map(partial(neighbours.hear, setting))
            shards = keep(shards)
        bounds = _choose_blocks(shards, survey.cells(budget.memory), censuses, budget, max(cores, fewest))
        # The shards stay cached for the blocks.
        cached.pop()
    finally:
        for mail in cached:
            mail.release()
    parcels = shards.map(partial(blocks.send_lists, setting, bounds)).deliver(len(bounds) + 1)
    widest = pa.concat_arrays([census.widest for census in censuses])
    empty = empty_block(job_in(Parcel(widest.take(to_arrow(widest_id(as_text(widest))))), setting))
    return Prepared(parcels, len(bounds) + 1, partial(blocks.run_block, setting, bounds), empty)


def _as_of(chunks: "Mail", dates: Sequence[Piece], reading: ReadOptions) -> float | None:
    def newest(_: int, letters: Iterator[Chunk]) -> Letters:
        for chunk in letters:
            if times := chunk.measures(dates).time:
                yield DRIVER, float(times.to_numpy().max())

    if reading.as_of is not None:
        return moment(reading.as_of, "--as-of")
    return None if reading.half_life is None else max(chunks.map(newest).reports())


def _choose_blocks(
    shards: "Mail", cells: pa.Array, censuses: Sequence[Census], budget: Budget, fewest: int
) -> pa.Array:
    """The first id of each block but the first."""
    people = sum(census.people for census in censuses)
    hub_degree = least_hub_degree(np.concatenate([census.longest_lists for census in censuses]))
    loads = shards.map(partial(blocks.weigh, budget.setting, cells, hub_degree)).deliver(1)
    ((starts, entries),) = loads.map(partial(blocks.cut, fewest, budget.block_entries(people))).reports()
    if max(entries) > budget.block_entries(people):
        needed = budget.memory_for(max(entries), people) // 10**6 + 1
        raise MutualsError(
            f"a few users' friends have {max(entries):,} friends in all, too many for one task; "
            f"give --task-memory {needed}MB or more, or set --max-degree"
        )
    if len(starts) > MAX_PARTS:
        raise MutualsError(
            f"the job needs {len(starts):,} blocks, over the {MAX_PARTS:,} allowed; raise --task-memory"
        )
    times = sum(entries) / sum(census.entries for census in censuses)
    log.info(
        f"{counted(len(starts), 'block')} on Spark, receiving at most {times:.1f} times the graph in all"
    )
    return cells.take(to_arrow(np.array(starts[1:], np.int64) - 1))
