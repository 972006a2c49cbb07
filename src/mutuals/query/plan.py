"""A graph, a score and rules, turned into the plan that the kernels follow."""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mutuals.errors import InputError
from mutuals.graph.graph import Graph, LinkMeaning
from mutuals.graph.weights import FAINT_LINKS
from mutuals.kernels.drop_links import drop_links
from mutuals.kernels.plan import Plan
from mutuals.kernels.row_facts import sum_squared_weights
from mutuals.kernels.rows import NO_FLAGS, NO_INDICES, NO_NUMBERS, NO_ROWS, Indices, Rows
from mutuals.parallel import ordered_map
from mutuals.query.rules import NO_RULES, Flags, Rules
from mutuals.query.scores import SCORES

NO_DEGREE_CAP = 1 << 32
_OWNERS_A_TASK = 1 << 15

# By score, so that a call for one user makes no pass over everyone.
_plans_without_rules: WeakKeyDictionary[Graph, dict[str, Plan]] = WeakKeyDictionary()


def make_plan(graph: Graph, score: str, rules: Rules, threads: int | None = None) -> Plan:
    plans = _plans_without_rules.setdefault(graph, {}) if rules is NO_RULES else {}
    if score not in plans:
        plans[score] = _new_plan(graph, score, rules, threads)
    return plans[score]


def _new_plan(graph: Graph, score: str, rules: Rules, threads: int | None) -> Plan:
    if graph.has_faint_links and SCORES[score].normaliser:
        raise InputError(FAINT_LINKS)
    lists, named_by = graph.lists, graph.named_by
    unseen = either(rules.removed, rules.private)
    if unseen.size or rules.excluded.items.size:
        seen = partial(without_links, owner_dropped=rules.removed, item_dropped=unseen, pairs=rules.excluded)
        lists = seen(lists, threads=threads)
        named_by = lists if graph.links == "friends" else seen(named_by, threads=threads)
    linked = graph.lists if graph.links == "follows" else graph.linked
    return plan_over(graph.links, lists, named_by, linked, score, rules, threads)


def plan_over(
    links: LinkMeaning,
    lists: Rows,
    named_by: Rows,
    linked: Rows,
    score: str,
    rules: Rules,
    threads: int | None,
) -> Plan:
    """`lists` and `named_by` hold the links that each row's owner may see."""
    # The middles of a user are those whom the user names under `follows`, and those who name them otherwise.
    first, second, last = lists if links == "follows" else named_by, lists, named_by
    if rules.private.size:
        second = lists._replace(length=lists.length * ~rules.private)
        last = second if named_by is lists else named_by._replace(length=named_by.length * ~rules.private)
    definition = SCORES[score]
    user_size = candidate_size = NO_NUMBERS
    if definition.normaliser:
        user_size = sizes(first, threads)
        candidate_size = user_size if last is first else sizes(last, threads)
    return Plan(
        first=first,
        second=second,
        last=last,
        linked=linked,
        barred=rules.barred,
        groups=rules.groups,
        eligible=rules.eligible,
        unlisted=NO_FLAGS if links == "follows" else rules.private,
        max_degree=min(rules.max_degree or NO_DEGREE_CAP, NO_DEGREE_CAP),
        weight_by_degree=definition.weight_by_degree(second.length),
        normaliser=definition.normaliser,
        user_size=user_size,
        candidate_size=candidate_size,
        place=NO_INDICES,
    )


def either(some: Flags, others: Flags) -> Flags:
    return some | others if some.size and others.size else some if some.size else others


def sizes(rows: Rows, threads: int | None, owners: Indices | None = None) -> NDArray[np.float64]:
    """What a normaliser divides by: each row's squared weights, or its length without weights."""
    owners = everyone(rows) if owners is None else owners
    if not rows.weights.size:
        return rows.length[owners].astype(np.float64)
    return for_each_row(partial(sum_squared_weights, rows), owners, np.float64, threads)


def emptied(rows: Rows) -> Rows:
    """Empty rows that share their starts with `rows`."""
    return Rows(rows.start, *(np.zeros(array.shape, array.dtype) for array in rows[1:]))  # type: ignore[arg-type]


def without_links(
    rows: Rows,
    *,
    owner_dropped: Flags = NO_FLAGS,
    item_dropped: Flags = NO_FLAGS,
    pairs: Rows = NO_ROWS,
    threads: int | None = None,
) -> Rows:
    kept, owners = emptied(rows), everyone(rows)

    def drop(part: slice) -> None:
        drop_links(rows, owners[part], owner_dropped, item_dropped, pairs, NO_INDICES, kept)

    list(ordered_map(drop, _parts(owners), threads))
    return kept


def for_each_row(
    fill: Callable[[Indices, NDArray[Any]], None], owners: Indices, dtype: type, threads: int | None
) -> NDArray[Any]:
    """One number for each of `owners`, from a kernel that fills in a part of them."""
    numbers: NDArray[Any] = np.empty(len(owners), dtype)
    list(ordered_map(lambda part: fill(owners[part], numbers[part]), _parts(owners), threads))
    return numbers


def everyone(rows: Rows) -> Indices:
    return np.arange(len(rows.start), dtype=np.uint32)


def _parts(owners: Indices) -> list[slice]:
    return [slice(start, start + _OWNERS_A_TASK) for start in range(0, len(owners), _OWNERS_A_TASK)]
