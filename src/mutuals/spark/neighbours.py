"""Shards tell each other about their people, so that flags and sizes can travel on with the lists."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_arrow
from mutuals.graph.people import People
from mutuals.query.scores import SCORES
from mutuals.spark.parcel import Facts, Parcel, distinct_pairs, grouped, join_facts, pack
from mutuals.spark.region import SIZE, job_in
from mutuals.spark.setting import PERSON_RULES, Letters, Setting
from mutuals.spark.shards import Shard


def rounds(setting: Setting) -> list[Collection[str]]:
    """The facts to tell in each round. Sizes come second, since they depend on who is removed or private."""
    needed: list[Collection[str]] = [PERSON_RULES] if setting.has(*PERSON_RULES) else []
    return [*needed, [SIZE]] if SCORES[setting.options.score or "mutual"].normaliser else needed


def tell(
    setting: Setting, bounds: pa.Array, names: Collection[str], number: int, letters: Iterator[Shard]
) -> Letters:
    """Send the facts under `names` to each shard whose lists name their person."""
    for parcel, owned in letters:
        facts = dict(parcel.facts)
        if SIZE in names:
            facts[SIZE] = Facts(owned, to_arrow(job_in(parcel, setting).plan.candidate_size[owned]))
        yield number, Shard(replace(parcel, facts=facts), owned)
        told = {name: facts[name] for name in names if name in facts}
        has_facts = np.zeros(len(parcel.ids), np.bool_)
        for each in told.values():
            has_facts[each.people] = True
        shard_of = setting.ranges_of(parcel.ids, bounds)
        people, shards = distinct_pairs(
            [(each.owners.repeat(each.length), shard_of[each.items]) for each in parcel.lists.values()]
        )
        wanted = has_facts[people] & (shards != number)
        people = people[wanted]
        for shard, at in grouped(shards[wanted]):
            yield shard, pack(parcel.ids, people[at], {}, told)


def hear(setting: Setting, number: int, letters: Iterator[Shard | Parcel]) -> Letters:
    *heard, own = sorted(letters, key=lambda letter: isinstance(letter, Shard))
    assert isinstance(own, Shard)
    people, facts = People(own.parcel.ids, setting.order), defaultdict(list)
    for name, each in own.parcel.facts.items():
        facts[name].append(each)
    for parcel in heard:
        assert isinstance(parcel, Parcel)
        place = people.find(parcel.ids).astype(np.uint32)
        for name, each in parcel.facts.items():
            facts[name].append(each._replace(people=place[each.people]))
    joined = {name: join_facts(facts[name]) for name in sorted(facts)}
    yield number, own._replace(parcel=replace(own.parcel, facts=joined))
