"""Scores against NetworkX, and weights against arithmetic."""

import doctest
import math
from datetime import date, timedelta
from importlib import import_module
from itertools import combinations
from pathlib import Path

import networkx as nx
import pytest

import mutuals


def common(graph, pairs):
    return [(a, b, len(nx.common_neighbors(graph, a, b))) for a, b in pairs]


def cosine(graph, pairs):
    return [(a, b, n and n / math.sqrt(len(graph[a]) * len(graph[b]))) for a, b, n in common(graph, pairs)]


REFERENCES = {
    "mutual": common,
    "adamic-adar": nx.adamic_adar_index,
    "resource-allocation": nx.resource_allocation_index,
    "jaccard": nx.jaccard_coefficient,
    "cosine": cosine,
}
GRAPHS = {
    "sparse": nx.gnp_random_graph(80, 0.03, seed=1),
    "dense": nx.gnp_random_graph(40, 0.4, seed=2),
    "hubs": nx.powerlaw_cluster_graph(120, 3, 0.4, seed=3),
}


def close(values):
    return pytest.approx(list(values), abs=1e-6, rel=0)


@pytest.mark.parametrize("score", REFERENCES)
@pytest.mark.parametrize("shape", GRAPHS)
def test_every_job_agrees_with_networkx(shape, score):
    graph = GRAPHS[shape]
    everyone = list(combinations(sorted(graph), 2))
    expected = {(a, b): value for a, b, value in REFERENCES[score](graph, everyone)}
    assert len(expected) == len(everyone)
    strangers = {pair: value for pair, value in expected.items() if value and not graph.has_edge(*pair)}
    assert len(strangers) > 100
    loaded = mutuals.load(graph)

    assert mutuals.score(loaded, everyone, score=score)["score"].to_pylist() == close(expected.values())

    found = mutuals.pairs(loaded, score=score).read_all().to_pydict()
    assert list(zip(found["user_a"], found["user_b"], strict=True)) == list(strangers)
    assert found["score"] == close(strangers.values())

    rows = mutuals.recommend(loaded, k=4, score=score).to_pylist()
    values = [row.get("score", row["mutual"]) for row in rows]
    assert values == close(strangers[tuple(sorted((row["user_id"], row["candidate_id"])))] for row in rows)
    own = ([value for pair, value in strangers.items() if user in pair] for user in sorted(graph))
    assert values == close(value for values in own for value in sorted(values, reverse=True)[:4])


# The second link between a and m is the stronger, and so is the one that counts.
WEIGHTED = "user,friend,strength\na,m,1\nm,a,2\nm,b,3\na,n,0.5\nn,b,4\nn,c,10\n"
PATHS, SIZE_A, SIZE_B = 2 * 3 + 0.5 * 4, 2**2 + 0.5**2, 3**2 + 4**2


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ("mutual", PATHS),
        ("adamic-adar", 2 * 3 / math.log(2) + 0.5 * 4 / math.log(3)),
        ("resource-allocation", 2 * 3 / 2 + 0.5 * 4 / 3),
        ("jaccard", PATHS / (SIZE_A + SIZE_B - PATHS)),
        ("cosine", PATHS / math.sqrt(SIZE_A * SIZE_B)),
    ],
)
def test_a_path_counts_for_the_product_of_its_weights(file, score, expected):
    best = mutuals.recommend(file("in.csv", WEIGHTED), 1, ["a"], weight="strength", score=score, explain=2)
    (row,) = best.to_pylist()
    assert (row["candidate_id"], row["mutual"], row["via"]) == ("b", 2, ["m", "n"])
    assert row["score"] == pytest.approx(expected)


DATED = "user,friend,since,strength\na,m,2024-01-01,8\nm,b,2024-01-21,1\na,n,2024-01-11,1\nn,c,2024-01-31,1\n"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {"c": 0.5**2 * 1, "b": 0.5**3 * 0.5}),
        ("--weight strength", {"b": 8 * 0.5**3 * 0.5, "c": 0.5**2 * 1}),
        ("--as-of 2024-02-10", {"c": 0.5**3 * 0.5, "b": 0.5**4 * 0.5**2}),
        ("--as-of 1704931200", {"c": 1 * 1, "b": 0.5 * 1}),  # 11 January: later links have no age
    ],
)
def test_links_fade_by_their_half_life(mutuals, file, flags, expected):
    command = f"recommend {file('in.csv', DATED)} --user a --time since --half-life 10d {flags}"
    rows = [line.split("\t") for line in mutuals(*command.split()).out.splitlines()[1:]]
    assert [(row[1], float(row[4])) for row in rows] == list(expected.items())


def aged(half_lives, weight=1):
    """Links of one age in which u and w share one of their two friends, and a new link far from them."""
    old = [(a, b, 10**9 - half_lives, weight) for a, b in ("um", "mw", "ux", "wy")]
    rows = [*old, ("p", "q", 10**9, 1)]
    return mutuals.load(rows, columns=(1, 2), time=3, weight=4, half_life="1s")


@pytest.mark.parametrize("half_lives", [0, 250, 251, 260, 270, 500])
@pytest.mark.parametrize(("score", "expected"), [("cosine", 1 / 2), ("jaccard", 1 / 3)])
def test_links_of_one_age_score_alike_however_old(half_lives, score, expected):
    graph = aged(half_lives)
    assert mutuals.score(graph, [("u", "w")], score=score)["score"].to_pylist() == [expected]
    for k in (1, None):
        assert mutuals.recommend(graph, k, ["u"], score=score)["score"].to_pylist() == [expected]


@pytest.mark.parametrize(("half_lives", "weight"), [(501, 1), (5000, 1), (0, 1e-200), (400, 1e-50)])
@pytest.mark.parametrize("score", ["cosine", "jaccard"])
def test_weights_too_faint_to_square_are_refused(half_lives, weight, score):
    graph = aged(half_lives, weight)
    with pytest.raises(mutuals.InputError, match="over 500 half-lives old"):
        mutuals.recommend(graph, score=score)
    assert mutuals.recommend(graph, users=["u"])["candidate_id"].to_pylist() == ["w"]


def test_a_weight_of_0_is_not_faint():
    assert mutuals.score(aged(5000, 0), [("u", "w")], score="cosine")["score"].to_pylist() == [0]


def test_times_without_a_half_life_get_a_warning(mutuals, file):
    assert "without --half-life" in mutuals("recommend", file("in.csv", DATED), "--time", "since").err


def test_times_may_be_python_objects(file):
    options = {"time": "since", "half_life": timedelta(days=10), "as_of": date(2024, 2, 10)}
    assert mutuals.score(file("in.csv", DATED), [("a", "c")], **options)["score"].to_pylist() == [0.5**4]


@pytest.mark.parametrize(
    ("cell", "flags", "message"),
    [
        ("-1", "--weight x", "line 3"),
        ("", "--weight x", "line 3"),
        ("inf", "--weight x", "line 3"),
        ("01/02/2024", "--time x --half-life 1d", "01/02/2024"),
        ("1", "--half-life 1d", "--time"),
    ],
)
def test_a_bad_weight_or_time_is_refused(mutuals, file, cell, flags, message):
    links = file("in.csv", f"user,friend,x\na,b,1700000000\nb,c,{cell}\n")
    assert message in mutuals("recommend", links, *flags.split()).error


@pytest.mark.parametrize(
    ("links", "score", "expected"),
    [
        # u and w follow m, who follows w alone. u also follows n.
        ("follows", "adamic-adar", 1 / math.log(2)),
        ("follows", "resource-allocation", 1 / 1),
        ("follows", "jaccard", 1 / (2 + 1 - 1)),
        ("follows", "cosine", 1 / math.sqrt(2 * 1)),
        # No list names u.
        ("listed", "jaccard", 0),
        ("listed", "cosine", 0),
    ],
)
def test_no_direction_divides_by_zero(links, score, expected):
    graph = mutuals.load([("u", "m"), ("u", "n"), ("m", "w"), ("w", "m")], links=links)
    assert mutuals.score(graph, [("u", "w")], score=score)["score"].to_pylist() == close([expected])


def test_the_examples_in_docstrings():
    package = Path(mutuals.__file__).parent
    files = [file for file in package.rglob("*.py") if ">>> " in file.read_text("utf-8")]
    assert files
    for file in files:
        name = ".".join(file.relative_to(package.parent).with_suffix("").parts)
        assert doctest.testmod(import_module(name)).failed == 0, name
