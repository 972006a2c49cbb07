"""Learn a score from the graph's own friendships.

They are cut into tenths. One tenth is kept for validation. Each of the others in turn is hidden, and the
short lists drawn without it are labelled by whether they find it again.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import islice

import numpy as np

from mutuals.errors import InputError
from mutuals.graph.block import Block
from mutuals.kernels.trees import Forest
from mutuals.parallel import ordered_map
from mutuals.quality.boosting import Examples, boost, forest_of
from mutuals.quality.history import History
from mutuals.quality.metrics import Numbers, ranking_metrics
from mutuals.quality.model import Model, kind_of
from mutuals.quality.rerank import describe, short_lists
from mutuals.quality.seen import sketch
from mutuals.quality.splits import count_friendships
from mutuals.quality.trial import Trial
from mutuals.query.options import SCORES

LISTING_SCORE, SHORT_LIST = "adamic-adar", 200
SHARE, MOST_SPLITS, USERS_A_SPLIT = 0.1, 9, 10_000
FEWEST_LISTS, ENOUGH_LISTS = 200, 15_000
# A wrong candidate at place p of a short list is an example with probability KEPT_PLACES / p.
KEPT_PLACES = 10
VALIDATION_K = 10


def train_model(history: History, seed: int, threads: int | None) -> Model:
    # A stream of its own, so that these splits are unrelated to the one that `evaluate` draws from the seed.
    random = np.random.default_rng([seed, 1])
    graph, splits = history.graph, (each for each in history.splits(SHARE, random) if each.truth.length.any())
    if (kept_back := next(splits, None)) is None:
        needed = "people who make friends at several times" if history.timeline else "friendships"
        raise InputError(
            f"there is nothing to learn from: training needs {needed}; check the input and rules"
        )
    trial_of = partial(
        Trial.of, most_users=USERS_A_SPLIT, random=random, rules=history.rules, threads=threads
    )
    validation = trial_of(kept_back)
    forest, lists = _learn(map(trial_of, islice(splits, MOST_SPLITS)), random)
    model = Model(LISTING_SCORE, SHORT_LIST, forest, sketch(graph.people, graph.linked), {})

    def recall(ranker: str | Model) -> Numbers:
        return ranking_metrics(validation.hits(ranker, VALIDATION_K), validation.hidden)["recall"]

    recalls = {score: recall(score) for score in SCORES}
    best = max(recalls, key=lambda score: recalls[score].mean())
    bootstrap, gain, has_gained = validation.bootstrap(seed), None, False
    if forest:
        recalls["learned"] = recall(model)
        gains = recalls["learned"] - recalls[best]
        gain = asdict(bootstrap.gain(gains))
        standard_error = gains.std() / np.sqrt(len(gains))
        has_gained = gains.mean() > standard_error
    training = {
        "graph": kind_of(graph),
        "friendships": count_friendships(graph.linked),
        "hidden": "newest" if history.timeline else "random",
        "seed": seed,
        "lists": lists,
        "validation_users": len(validation.users),
        "k": VALIDATION_K,
        "recall": {name: asdict(bootstrap.share(values)) for name, values in recalls.items()},
        "best_plain": best,
        "gain": gain,
        "ranks_by": "learned" if has_gained else best,
    }
    if not has_gained:
        model = replace(model, score=best, forest=None)
    return replace(model, training=training)


def _learn(trials: Iterator[Trial], random: np.random.Generator) -> tuple[Forest | None, int]:
    """The forest, unless there is too little to learn from, and the number of short lists behind it."""
    parts: list[Examples] = []
    lists = 0
    for trial in map(_with_a_friend_listed, trials):
        parts += _examples(trial, random)
        if (lists := lists + len(trial.users)) >= ENOUGH_LISTS:
            break
    if lists < FEWEST_LISTS:
        return None, lists
    examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    del parts
    return forest_of(boost(examples, int(random.integers(2**31)))), lists


def _with_a_friend_listed(trial: Trial) -> Trial:
    """No order does better than another on a list that holds no hidden friend."""
    return replace(trial, users=trial.users[trial.hits(LISTING_SCORE, SHORT_LIST).any(axis=1)])


def _examples(trial: Trial, random: np.random.Generator) -> Iterator[Examples]:
    job = trial.job(LISTING_SCORE, SHORT_LIST)

    def sampled(drawn: tuple[Block, Numbers]) -> Examples:
        block, draws = drawn
        lengths, is_friend = np.diff(block.offsets), trial.is_hidden(block)
        place = np.arange(1, len(block.candidates) + 1) - np.repeat(block.offsets[:-1], lengths)
        offset = np.log(np.maximum(place / KEPT_PLACES, 1))
        keep = is_friend | (draws < np.exp(-offset))
        # Recall gives each user one vote, and LightGBM each row. This weight lies between the two.
        weight = np.repeat(1 / np.sqrt(trial.split.truth.length[block.users]), lengths)
        features = np.concatenate([each[keep[rows]] for rows, each in describe(block, job.plan)])
        return Examples(features, is_friend[keep], weight[keep], offset[keep])

    # Drawn here, in order, so that no thread's timing changes them.
    blocks = short_lists(job, SHORT_LIST).map(lambda block: block)
    drawn = ((block, random.random(len(block.candidates))) for block in blocks)
    return ordered_map(sampled, drawn, trial.threads)
