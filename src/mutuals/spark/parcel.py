"""Part of a graph, packed for the shuffle: each id once, and all else as positions among those ids."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mutuals.arrays import running_total, to_arrow
from mutuals.graph.build import links_of
from mutuals.graph.id_table import IdTable
from mutuals.graph.ids import Mask, as_text, is_text, kept, slices
from mutuals.graph.order import id_positions
from mutuals.kernels.rows import NO_INDICES, NO_NUMBERS, Indices, Rows
from mutuals.spark.setting import Setting

Positions = NDArray[np.intp]


class Lists(NamedTuple):
    """Lists end to end, each whole and in id order."""

    owners: Indices = NO_INDICES
    length: Indices = NO_INDICES
    items: Indices = NO_INDICES
    weights: NDArray[np.float64] = NO_NUMBERS

    def as_rows(self, people: int) -> Rows:
        start, length = np.zeros(people, np.int64), np.zeros(people, np.uint32)
        start[self.owners], length[self.owners] = running_total(self.length)[:-1], self.length
        return Rows(start, length, self.items, self.weights)


def lists_of(rows: Rows, owners: Indices) -> Lists:
    length = rows.length[owners]
    _, items, weights = links_of(rows._replace(start=rows.start[owners], length=length))
    return Lists(owners, length, items, NO_NUMBERS if weights is None else weights)


class Facts(NamedTuple):
    """Rows of a rule, or sizes. One person's rows under one name always travel together."""

    people: Indices = NO_INDICES
    # The other person of a pair, a group or a size. A flag has none.
    values: pa.Array | None = None

    def only(self, keep: Mask) -> "Facts":
        return Facts(self.people[keep], None if self.values is None else kept(self.values, keep))


@dataclass(frozen=True)
class Parcel:
    # Distinct, and in id order.
    ids: pa.Array
    lists: Mapping[str, Lists] = field(default_factory=dict)
    facts: Mapping[str, Facts] = field(default_factory=dict)


def pack(
    ids: pa.Array,
    people: Indices,
    lists: Mapping[str, Lists],
    facts: Mapping[str, Facts],
    of_owners: Collection[str] = (),
) -> Parcel:
    """`people`, `lists` and the facts of everyone in either. Facts `of_owners` skip those only listed."""
    owning = np.zeros(len(ids), np.bool_)
    for owners in (people, *(each.owners for each in lists.values())):
        owning[owners] = True
    named = owning.copy()
    for each in lists.values():
        named[each.items] = True
    ids, place = narrowed(ids, named)
    chosen = {
        name: each.only((owning if name in of_owners else named)[each.people]) for name, each in facts.items()
    }
    return Parcel(
        ids,
        {
            name: each._replace(owners=place[each.owners], items=place[each.items])
            for name, each in lists.items()
        },
        {name: each._replace(people=place[each.people]) for name, each in chosen.items()},
    )


def narrowed(ids: pa.Array, keep: Mask) -> tuple[pa.Array, Indices]:
    """The ids to keep, and each one's new position by its old."""
    return ids.take(to_arrow(np.flatnonzero(keep))), np.cumsum(keep, dtype=np.uint32) - np.uint32(1)


def merge(parcels: Iterable[Parcel], setting: Setting) -> Parcel:
    """One parcel from many. Each is let go as soon as it is read, so an id that many hold is held once."""
    ids, lists, facts = _gather(parcels)
    positions = id_positions(ids, setting.order)
    place = np.empty(len(ids), np.uint32)
    place[positions] = np.arange(len(ids))
    for numbers in (
        *(column for parts in lists.values() for part in parts for column in (part.owners, part.items)),
        *(part.people for parts in facts.values() for part in parts),
    ):
        numbers[:] = place[numbers]
    return Parcel(
        ids.take(to_arrow(positions)).cast(setting.id_type),
        {name: Lists(*map(np.concatenate, zip(*lists.pop(name), strict=True))) for name in sorted(lists)},
        {name: join_facts(facts[name]) for name in sorted(facts)},
    )


def _gather(parcels: Iterable[Parcel]) -> tuple[pa.Array, dict[str, list[Lists]], dict[str, list[Facts]]]:
    """The parcels' contents, with people numbered as they first appear."""
    table, lists, facts = IdTable(), defaultdict(list), defaultdict(list)
    settled: dict[str, Mask] = defaultdict(lambda: np.empty(0, np.bool_))
    for parcel in parcels:
        ids = as_text(parcel.ids) if is_text(parcel.ids.type) else parcel.ids
        number = np.concatenate([table.add(part) for part in slices([ids])])
        for name, each in parcel.lists.items():
            lists[name].append(each._replace(owners=number[each.owners], items=number[each.items]))
        for name, (people, values) in parcel.facts.items():
            known = settled[name] = np.pad(settled[name], (0, len(table) - len(settled[name])))
            facts[name].append(Facts(number[people], values).only(~known[number[people]]))
            known[number[people]] = True
    return pa.concat_arrays(table.ids), lists, facts


def join_facts(parts: list[Facts]) -> Facts:
    """Sorted, since parcels arrive in any order and a retried task must send the same bytes."""
    people, values = np.concatenate([part.people for part in parts]), [part.values for part in parts]
    if values[0] is None:
        return Facts(np.unique(people))
    rows = pa.record_batch([to_arrow(people), pa.concat_arrays(values)], ["people", "values"])
    return Facts(np.sort(people), rows.sort_by([("people", "ascending"), ("values", "ascending")])["values"])


def grouped(ranges: NDArray[Any]) -> Iterator[tuple[int, Positions]]:
    """Each number that occurs in `ranges`, with its positions in order."""
    counts = np.bincount(ranges)
    # NumPy sorts narrow integers by radix.
    order = ranges.astype(np.min_scalar_type(len(counts))).argsort(kind="stable")
    starts = running_total(counts)
    return ((int(number), order[starts[number] : starts[number + 1]]) for number in np.flatnonzero(counts))


def distinct_pairs(parts: Sequence[tuple[Indices, NDArray[np.int32]]]) -> tuple[Indices, NDArray[np.int32]]:
    """Each (person, range) of `parts` once, sorted."""
    keys = []
    for people, ranges in parts:
        # Lists are in id order, so most repeats stand side by side.
        differs = np.ones(len(people), np.bool_)
        differs[1:] = (people[1:] != people[:-1]) | (ranges[1:] != ranges[:-1])
        keys.append(people[differs].astype(np.int64) << 32 | ranges[differs])
    packed = np.sort(np.concatenate(keys))
    packed = packed[np.diff(packed, prepend=-1) > 0]
    return (packed >> 32).astype(np.uint32), packed.astype(np.int32)
