"""What each split hides, seen through what `evaluate` then reports."""

import uuid

import numpy as np
import pyarrow as pa
import pytest

import mutuals
from mutuals.quality.splits import random_splits
from mutuals.quality_api import _history
from tests.quality.graphs import both_ways, circles, pairs_of, timed


@pytest.mark.parametrize("links", ["friends", "listed", "follows"])
def test_random_splits_hide_each_friendship_once_and_both_ways(links):
    pairs = circles(120)[:500]
    named = {*pairs, *((b, a) for a, b in pairs[:200])}
    graph, hidden = mutuals.load(sorted(named), links=links), []
    for split in random_splits(graph, 0.1, np.random.default_rng(0)):
        visible, truth = (pairs_of(rows, graph.people) for rows in (split.visible.lists, split.truth))
        assert len(both_ways(truth)) == 2 * 50
        assert visible == pairs_of(graph.lists, graph.people) - both_ways(truth)
        assert truth == (both_ways(truth) & named if links == "follows" else both_ways(truth))
        hidden += both_ways(truth)
    assert sorted(hidden) == sorted(both_ways(pairs))


def history(table, **options):
    return _history(table, {"time": "at", **options}, ["private", "exclude"])


@pytest.mark.parametrize("links", ["friends", "follows"])
def test_a_friendship_dates_from_its_first_link_and_newcomers_are_left_out(links):
    table = timed([("a", "b"), ("b", "c"), ("b", "a"), ("a", "c"), ("a", "new"), ("b", "c")])
    split = history(table, links=links).split_at(table["at"][2].as_py())
    people = split.visible.people
    assert pairs_of(split.visible.linked, people) == both_ways([("a", "b"), ("b", "c")])
    assert pairs_of(split.truth, people) == ({("a", "c")} if links == "follows" else both_ways([("a", "c")]))


def test_visible_weights_age_from_the_newest_visible_link():
    table = timed([("a", "b"), ("b", "c"), ("a", "b"), ("a", "c")]).append_column("w", [[3.0, 1.0, 9.0, 1.0]])
    split = history(table, weight="w", half_life="1d").split_at(table["at"][2].as_py())
    assert split.visible.lists.weights.tolist() == [3 / 2, 3 / 2, 1, 1]


def test_splits_by_time_go_back_from_the_newest_and_learn_nothing_from_later():
    pairs = circles(120)[:500]
    whole = history(timed(pairs + pairs[:50]))
    splits = list(whole.splits(0.1, None))
    for end, split in zip(range(500, 50, -50), splits, strict=False):
        before = {person for pair in pairs[: end - 50] for person in pair}
        expected = [pair for pair in pairs[end - 50 : end] if set(pair) <= before]
        assert pairs_of(split.visible.lists, whole.graph.people) == both_ways(pairs[: end - 50])
        assert pairs_of(split.truth, whole.graph.people) == both_ways(expected)
    assert len(splits) >= 9


def test_rules_drop_links_from_a_timeline():
    table = timed([("a", "b"), ("b", "c"), ("c", "d"), ("d", "a"), ("a", "c")])
    graph = history(table, private=["d"], exclude=[("c", "a")]).graph
    assert pairs_of(graph.lists, graph.people) == both_ways([("a", "b"), ("b", "c")])


def test_a_later_snapshot_counts_new_friendships_among_the_earlier_users(caplog):
    caplog.set_level("INFO")
    later = [("3", "1"), ("2", "1"), ("1", "stranger")]
    result = mutuals.evaluate([(1, 2), (2, 3), (3, 4)], later=later)
    assert (result.visible_friendships, result.hidden_friendships, result.users) == (3, 1, 2)
    assert result.scores["mutual"].recall.value == 1
    assert "--later: 1 id not in the input, such as 'stranger'" in caplog.text


def test_a_later_snapshot_with_times_gets_no_advice_to_add_a_half_life(caplog):
    pairs = [(1, 2), (2, 3), (1, 3)]
    assert mutuals.evaluate(timed(pairs[:2]), later=timed(pairs), time="at").hidden_friendships == 1
    assert "--half-life" not in caplog.text


@pytest.mark.parametrize(
    ("times", "split_at", "shown"),
    [
        ([1, 1500, 2500], "2000", "2000"),
        ([1, 40_000, 90_000], 50_000, "50000"),
        ([1998, 1999, 2001], "2000", "2000-01-01"),
    ],
)
def test_a_number_to_split_at_is_read_as_its_column_is(times, split_at, shown):
    table = pa.table({"source": [1, 2, 3], "target": [2, 3, 1], "at": times})
    result = mutuals.evaluate(table, time="at", split_at=split_at)
    assert (result.split, result.hidden_friendships) == (f"those made from {shown} on", 1)


def test_links_of_one_moment_cannot_be_split():
    table = pa.table({"source": [1, 2, 3], "target": [2, 3, 1], "at": ["2024-01-01"] * 3})
    with pytest.raises(mutuals.InputError, match="hides no new friendship"):
        mutuals.evaluate(table, time="at")
    with pytest.raises(
        mutuals.InputError, match="one side empty: the links run from 2024-01-01 to 2024-01-01"
    ):
        mutuals.evaluate(table, time="at", split_at="2023-05-01")


@pytest.mark.parametrize(
    ("times", "shown"),
    [([1, 2, 3], "3"), ([1e10, 2e10, 9e10], "90000000000"), ([1.6e9, 1.6e9, 1.7e9], "2023-11-14 22:13:20")],
)
def test_the_moment_of_a_split_is_shown_as_a_date_only_if_it_is_one(times, shown):
    table = pa.table({"source": [1, 2, 3], "target": [2, 3, 1], "at": times})
    assert mutuals.evaluate(table, time="at").split == f"those made from {shown} on"


def test_a_split_by_date_finds_uuids_that_loading_has_respelled():
    table = timed(circles(120))
    source, target = (
        [uuid.UUID(int=0xABC000 + each) for each in ends.to_pylist()] for ends in table.columns[:2]
    )
    typed = pa.array([each.bytes for each in source], pa.uuid())
    mixed = pa.table(
        [typed, pa.array([str(each).upper() for each in target]), table["at"]], table.column_names
    )
    assert mutuals.evaluate(mixed, time="at", id_type="string") == mutuals.evaluate(table, time="at")
