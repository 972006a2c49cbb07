import sys

import numpy as np
import pyarrow as pa
import pytest

import mutuals
from mutuals.quality.boosting import Examples, boost, forest_of
from mutuals.quality.rerank import predict
from tests.quality.graphs import circles, timed

pytestmark = pytest.mark.usefixtures("learning")


def test_a_learned_score_beats_the_best_plain_one_on_hidden_friendships():
    result = mutuals.evaluate(circles(), learn=True)
    assert result.scores["learned"].gain.low > 0.03
    assert result.learned.training["friendships"] == result.visible_friendships


def test_a_seed_gives_one_model_whatever_the_threads_and_the_order_of_lines():
    pairs = circles()
    first = mutuals.train(pairs, seed=1, threads=1)
    assert first.forest is not None
    assert first.to_bytes() == mutuals.train(pairs[::-1], seed=1, threads=3).to_bytes()
    assert not np.array_equal(first.forest.leaf, mutuals.train(pairs, seed=2).forest.leaf)


@pytest.mark.parametrize("split", ["later", "date", "date and decay"])
def test_other_hidden_friendships_change_no_byte_of_the_model_or_its_suggestions(split):
    pairs = [(2 * a, 2 * b) for a, b in circles()]
    visible, models = pairs[:3000], []
    # Odd ids are newcomers, who shift everyone else's index.
    for hidden in (pairs[3000:], [*circles(seed=1)[:900], *visible[:100]]):
        table = timed(visible + hidden)
        if split == "later":
            result = mutuals.evaluate(visible, later=visible + hidden, learn=True)
        else:
            decay = {"half_life": "2000d"} if "decay" in split else {}
            result = mutuals.evaluate(
                table, time="at", split_at=table["at"][3000].as_py(), learn=True, **decay
            )
        models.append(result.learned)
    assert models[0].forest is not None
    assert models[0].to_bytes() == models[1].to_bytes()
    assert mutuals.recommend(visible, model=models[0]) == mutuals.recommend(visible, model=models[1])


def test_under_a_random_split_the_model_is_the_one_that_the_visible_part_gives():
    pairs = sorted(circles())
    hidden = set(np.random.default_rng(3).permutation(len(pairs))[: round(len(pairs) / 10)])
    visible = [pair for number, pair in enumerate(pairs) if number not in hidden]
    learned = mutuals.evaluate(pairs, learn=True, seed=3).learned
    assert learned.to_bytes() == mutuals.train(visible, seed=3).to_bytes()


def test_a_private_persons_links_change_no_byte_of_the_model():
    public, models = circles(), set()
    for friends in (range(40), range(300, 420)):
        models.add(mutuals.train([*public, *((-1, friend) for friend in friends)], private=[-1]).to_bytes())
    assert models == {mutuals.train(public).to_bytes()}


def test_validation_never_suggests_an_excluded_pair():
    # All share one friend. Without the rule, ten earlier ids fill the lists of the two who meet last.
    table = timed([*((person, 0) for person in range(1, 13)), (11, 12)])
    barred = [(person, 12) for person in range(1, 11)]
    recalls = [
        mutuals.train(table, time="at", **rules).training["recall"]["mutual"]["value"]
        for rules in ({}, {"exclude": barred})
    ]
    assert recalls == [0, 1 / 2]


def test_where_the_newest_friendships_show_no_gain_the_model_holds_the_best_plain_score():
    # Training sees only the old habit of befriending the popular. The newest tenth closes circles instead.
    pairs = circles()
    in_circles = [(a, b) for a, b in pairs if a // 12 == b // 12 and a % 12]
    newest = set(in_circles[: len(pairs) // 10])
    first = set(in_circles) - newest
    table = timed(sorted(pairs, key=lambda pair: (pair in newest) - (pair in first)))
    model = mutuals.train(table, time="at")
    assert model.training["gain"]["value"] < 0
    assert (model.forest, model.score) == (None, model.training["best_plain"])
    assert mutuals.recommend(pairs, model=model) == mutuals.recommend(pairs, score=model.score)


def test_a_tiny_graph_gets_a_plain_score(tmp_path):
    model = mutuals.train([(1, 2), (2, 3), (3, 1), (3, 4)])
    model.save(tmp_path / "model")
    assert (model.forest, model.training["gain"]) == (None, None)
    assert mutuals.recommend([(1, 2), (2, 3)], model=tmp_path / "model")["score"].to_pylist() == [1, 1]


def test_nothing_to_hide_is_an_error():
    table = pa.table({"source": [1, 2], "target": [2, 3], "at": ["2024-01-01"] * 2})
    with pytest.raises(mutuals.InputError, match="at several times"):
        mutuals.train(table, time="at")
    with pytest.raises(mutuals.InputError, match="nothing to learn from"):
        mutuals.train([(1, 2)], private=[1])
    with pytest.raises(mutuals.UsageError, match="a Graph keeps no times"):
        mutuals.train(mutuals.load(table, time="at"), time="at")


def test_lightgbm_without_openmp_gets_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("import ctypes; ctypes.CDLL('libgomp.so.0-absent')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm")
    with pytest.raises(mutuals.MutualsError, match=r"libgomp\.so\.0-absent.*install OpenMP"):
        mutuals.train(circles())


def test_the_forest_predicts_what_lightgbm_does_even_between_neighbouring_floats():
    chance = np.random.default_rng(0)
    features = chance.normal(size=(3001, 6)).astype(np.float32)
    features[:, 0] = 1 + chance.integers(8, size=3001) * np.finfo(np.float32).eps
    features[:, 1] = chance.integers(3, size=3001)
    is_friend = features[:, 0].view(np.int32) % 2 + features[:, 1] + features[:, 2] > 1.5
    booster = boost(Examples(features, is_friend, np.ones(3001), np.zeros(3001)), seed=0)
    assert booster.feature_importance()[:3].all()
    assert predict(forest_of(booster), features) == pytest.approx(booster.predict(features, raw_score=True))
