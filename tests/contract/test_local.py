import random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mutuals
from mutuals.engines import local, shortcuts
from mutuals.engines.workspace import borrowed_scratch
from mutuals.kernels import scans, scratch
from tests.contract.oracle import Oracle
from tests.contract.scenarios import links_table, random_pairs, scenarios
from tests.contract.suite import PairsContract, RecommendContract, unweighted


def graph_of(scenario):
    table, reading = links_table(scenario)
    return mutuals.load(table, **reading)


class Local(RecommendContract):
    def recommend(self, scenario):
        return mutuals.recommend(graph_of(scenario), **scenario.options).to_pylist()


class TestLocal(Local, PairsContract):
    def pairs(self, scenario):
        return mutuals.pairs(graph_of(scenario), **scenario.options).read_all().to_pylist()


@pytest.fixture
def small_hubs(monkeypatch):
    monkeypatch.setattr(shortcuts, "SMALLEST_HUB", 4)
    monkeypatch.setattr(shortcuts, "MOST_HUBS", 6)
    monkeypatch.setattr(local, "FEWEST_PATHS", 500)


@pytest.fixture
def nobody_crowded(monkeypatch):
    """In a small graph nearly everyone would be."""
    monkeypatch.setattr(scratch, "PEOPLE_A_PATH", 1e-9)


@pytest.fixture
def few_seats(monkeypatch):
    monkeypatch.setattr(scratch, "MOST_STAMPS", 0)
    monkeypatch.setattr(scratch, "SEATS", 8)


@pytest.mark.usefixtures("small_hubs")
class TestHubsOnSmallGraphs(Local):
    pass


@pytest.mark.usefixtures("small_hubs", "nobody_crowded")
class TestHubsAndShortlistsOnSmallGraphs(Local):
    examples = 700


@pytest.mark.usefixtures("small_hubs", "nobody_crowded", "few_seats")
class TestSharedSeatsOnSmallGraphs(Local):
    examples = 300


class TestGeneralWalkAtEveryK(Local):
    examples = 150

    @pytest.fixture(autouse=True)
    def no_counting(self, monkeypatch):
        monkeypatch.setattr(local, "LARGEST_COUNTED_K", 0)


def link_rules(scenario):
    return {name: value for name, value in scenario.options.items() if name != "score"}


@settings(max_examples=200)
@given(scenarios("score"), st.randoms(use_true_random=True))
def test_given_pairs_are_scored_and_explained_as_the_oracle_does(scenario, chance):
    oracle, graph = Oracle(scenario), graph_of(scenario)
    pairs = random_pairs(chance, oracle.people, 20) if oracle.people else []
    assert mutuals.score(graph, pairs, **scenario.options).to_pylist() == [
        {"user_a": a, "user_b": b, "mutual": len(oracle.shares(a, b)), "score": oracle.score(a, b)}
        for a, b in pairs
    ]
    for a, b in pairs[:3]:
        assert mutuals.explain(graph, a, b, **link_rules(scenario)) == list(oracle.shares(a, b))


@pytest.mark.parametrize("options", [{}, {"score": "adamic-adar"}, {"max_degree": 3}])
def test_a_candidate_with_a_far_longer_list_is_explained(options):
    links = [(0, friend) for friend in range(2, 200)] + [(200, 5), (200, 90), (200, 201), (5, 6), (5, 7)]
    links += [(300, 1), (300, 199), (300, 500), (500, 501)]
    scenario = unweighted(links, users=[200, 300], explain=2, **options)
    assert Local().recommend(scenario) == Oracle(scenario).recommend()


@pytest.mark.parametrize("score", ["mutual", "adamic-adar"])
@pytest.mark.usefixtures("nobody_crowded")
def test_stamps_start_over_without_a_trace(score):
    """One thread walks more users than a byte has stamps."""
    scenario = unweighted(random_pairs(random.Random(1), range(300), 900), score=score, k=3, threads=1)
    assert Local().recommend(scenario) == Oracle(scenario).recommend()


@pytest.mark.usefixtures("nobody_crowded", "few_seats")
@pytest.mark.parametrize("spare", [0, 1, 39, 40])
def test_seats_start_over_without_a_trace(spare):
    """The base of 40 people's seats outgrows 32 bits after about ten users."""
    ring = [(person, (person + step) % 40) for person in range(40) for step in (1, 3, 7)]
    scenario = unweighted(ring, threads=1)
    graph = graph_of(scenario)
    with borrowed_scratch(graph.people) as lent:
        lent.highest[0] = 2**32 - 10 * 40 - spare
    assert mutuals.recommend(graph, threads=1).to_pylist() == Oracle(scenario).recommend()
    assert lent.highest[0] < 40 * 40


@pytest.mark.parametrize("friends", [2**16 - 1, 2**16])
@pytest.mark.parametrize("min_mutual", [1, 2**16 - 1, 2**16, 2**16 + 1])
def test_counts_at_the_limit_of_16_bits(friends, min_mutual):
    links = pa.table({"a": np.repeat([0, 1], friends), "b": np.tile(np.arange(2, friends + 2), 2)})
    found = mutuals.recommend(links, users=[0], min_mutual=min_mutual)
    assert found["mutual"].to_pylist() == [friends] * (friends >= min_mutual)


def test_all_64_hub_bits_are_used():
    hubs, fans = range(70), range(100, 500)
    links = [(hub, fan) for hub in hubs for fan in fans if (fan * (hub + 3)) % 401 < 280 + hub]
    for score in ("mutual", "resource-allocation", "jaccard"):
        scenario = unweighted(links, users=list(fans[:3]), score=score)
        assert Local().recommend(scenario) == Oracle(scenario).recommend()


def skewed_graph(skew, links):
    source = (4000 * np.random.default_rng(1).random(links) ** skew).astype(int)
    return mutuals.load(pa.table({"source": source, "target": np.arange(links) % 4000}))


@pytest.mark.parametrize("score", ["jaccard", "cosine"])
@pytest.mark.parametrize("min_mutual", [1, 3])
def test_long_hub_lists_are_passed_over_without_loss(score, min_mutual):
    graph = skewed_graph(12, 16_000)
    assert graph.lists.length.max() > 4 * scans.STRIDE
    options = {"users": range(0, 4000, 40), "score": score, "min_mutual": min_mutual}
    every = mutuals.recommend(graph, k=None, **options)
    assert mutuals.recommend(graph, k=5, **options) == every.filter(pc.field("rank") <= 5)


@pytest.mark.parametrize("skew", [1, 12], ids=["even", "hubs"])
@pytest.mark.parametrize("k", [256, 257, 1000])
def test_a_large_k_is_the_head_of_all_candidates(skew, k):
    graph, users = skewed_graph(skew, 80_000 // skew), range(0, 4000, 40)
    every = mutuals.recommend(graph, k=None, users=users)
    assert pc.max(every["rank"]).as_py() > k
    assert mutuals.recommend(graph, k=k, users=users) == every.filter(pc.field("rank") <= k)
