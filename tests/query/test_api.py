"""The Python functions as a caller meets them: keywords, id types, streams, threads and forks."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest

import mutuals
from mutuals.api import pairs_results

LINKS = [(1, 2), (2, 3), (2, 4), (2, 5)]


def candidates(**options):
    return mutuals.recommend(LINKS, users=[1], **options)["candidate_id"].to_pylist()


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (mutuals.recommend, {"min_mutal": 2}, "did you mean min_mutual="),
        (mutuals.recommend, {"k": 0}, "1 or more"),
        (mutuals.recommend, {"k": 1.5}, "1 or more"),
        (mutuals.recommend, {"k": np.arange(2)}, "1 or more"),
        (mutuals.recommend, {"explain": True}, "whole number"),
        (mutuals.recommend, {"score": "adamic_adar"}, "adamic-adar"),
        (mutuals.recommend, {"links": "follows"}, "mutuals.load"),
        (mutuals.recommend_batches, {"hide": 3}, "cannot read int"),
        (mutuals.pairs, {"k": 3}, "no option k="),
        (mutuals.pairs, {"counts": "no"}, "True or False"),
        (mutuals.stats, {"hide": [3]}, "no option hide="),
    ],
)
def test_a_bad_keyword_is_refused_at_the_call(function, options, message):
    with pytest.raises(mutuals.UsageError, match=message):
        function(mutuals.load(LINKS), **options)


@pytest.mark.parametrize("users", [1, np.int64(1), ["1"], {1}, range(1, 2), np.array([1]), pa.array(["1"])])
def test_a_user_may_be_given_in_any_type(users):
    assert mutuals.recommend(LINKS, 1, users)["user_id"].to_pylist() == [1]


@pytest.mark.parametrize("kind", [pa.int8(), pa.uint64(), pa.string()])
def test_one_user_is_found_or_refused_as_several_are(kind):
    graph = mutuals.load(pa.table({"a": pa.array([2, 4, 6]).cast(kind), "b": pa.array([4, 6, 8]).cast(kind)}))
    for user in (2, 8, "2", " 8 "):
        assert mutuals.recommend(graph, users=[user]) == mutuals.recommend(graph, users=[user, user])
    for stranger in (1, 5, 9, -2, 258, 2**64 + 2, "02"):
        with pytest.raises(mutuals.InputError, match="not in the graph"):
            mutuals.recommend(graph, users=[stranger])


def test_a_user_may_be_a_uuid():
    a, b, c = (UUID(int=number) for number in range(3))
    assert mutuals.recommend([(a, b), (b, c)], users=a)["candidate_id"].to_pylist() == [c]


def test_several_sources_for_one_rule(file):
    three, four = file("three", "3\n"), file("four", "4\n")
    assert candidates(hide=mutuals.Each([three, [4]])) == [5]
    assert candidates(hide=[Path(three), Path(four)]) == [5]
    assert candidates(hide=mutuals.Each([])) == [3, 4, 5]
    assert candidates(only=mutuals.Each([])) == candidates(groups=mutuals.Each([])) == []
    assert len(mutuals.recommend(LINKS, users=mutuals.Each([]))) == 0


@pytest.mark.parametrize("rule", ["hide", "exclude", "groups"])
def test_a_list_of_files_is_not_taken_for_ids(file, rule):
    with pytest.raises(mutuals.UsageError, match="Each"):
        candidates(**{rule: [file("three", "3\n"), "sql:SELECT 4"]})


def test_a_person_may_have_the_name_of_a_file(file):
    assert len(mutuals.recommend([("a", "b"), ("b", "c")], users=["a"], hide=[file("c", "")])) == 0


def test_a_spent_iterator_does_not_miss_in_silence(caplog):
    blocks = zip([1], [3], strict=True)
    assert candidates(exclude=blocks) == [4, 5]
    assert "iterator" not in caplog.text
    candidates(exclude=blocks)
    assert "exclude= is an iterator that gave no rows" in caplog.text


@pytest.mark.parametrize(
    "ids",
    [
        pa.array([1, 2, 3, 9], pa.int32()),
        pa.array([-1, 2, 3, -9]),
        pa.array([1, 2, 3, 2**63], pa.uint64()),
        pa.array(["1", "2", "3", "9"]),
        pa.array(["a", "b", "c", "z"], pa.large_string()),
        pa.array([UUID(int=number) for number in (10, 11, 12, 13)], pa.uuid()),
    ],
    ids=lambda ids: str(ids.type),
)
def test_ids_keep_their_type_in_every_result(ids):
    graph = mutuals.load(pa.table({"a": ids[:2], "b": ids[1:3]}))
    a, b, c, stranger = ids.to_pylist()
    assert mutuals.explain(graph, str(a), c) == [b]
    suggested = mutuals.recommend(graph, explain=1).schema
    assert suggested.types[:2] == mutuals.pairs(graph).schema.types == [ids.type] * 2
    assert suggested.field("via").type.value_type == ids.type
    given = [(stranger, c), (a, c), (a, stranger)]
    for spelled in (given, [tuple(map(str, pair)) for pair in given]):
        scores = mutuals.score(graph, spelled)
        assert scores.schema.types[:2] == [ids.type] * 2
        assert [tuple(row.values())[:3] for row in scores.to_pylist()] == [
            (*pair, count) for pair, count in zip(given, (0, 1, 0), strict=True)
        ]


def test_a_stranger_who_fits_no_integer_makes_ids_text_unless_they_are_pinned():
    assert mutuals.score(LINKS, [(1, 3), (1, "007")])["user_b"].to_pylist() == ["3", "007"]
    assert mutuals.score(LINKS, [(1, 9)], id_type="string")["user_b"].to_pylist() == ["9"]
    with pytest.raises(mutuals.InputError, match="cannot hold the id '007'"):
        mutuals.score(LINKS, [(1, "007")], id_type="int64")


@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError])
def test_a_stream_that_failed_never_looks_finished(failure):
    def fail(task):
        raise failure

    reader = replace(pairs_results(LINKS), compute=fail).reader()
    with pytest.raises(failure):
        reader.read_next_batch()
    with pytest.raises(mutuals.MutualsError, match="has lost rows"):
        reader.read_all()


def test_callers_share_a_graph():
    graph = mutuals.load(np.random.default_rng(0).integers(0, 2000, (20_000, 2)), links="listed")
    jobs = [{"score": score, "explain": 2, "threads": 2} for score in ("mutual", "jaccard", "adamic-adar")]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda job: mutuals.recommend(graph, **job), jobs * 2))
    assert together == [mutuals.recommend(graph, **job) for job in jobs] * 2


def test_a_fork_can_use_the_graph_but_not_a_stream_that_has_begun():
    script = """
import os, mutuals
star = mutuals.load([(0, leaf) for leaf in range(1, 3001)])
begun = mutuals.pairs(star, threads=2)
begun.read_next_batch()
if os.fork():
    os.wait()
    os._exit(0)
print(sum(map(len, mutuals.pairs(star, threads=2))), flush=True)
begun.read_all()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout == f"{3000 * 2999 // 2}\n"
    assert "cannot be read after a fork" in done.stderr
