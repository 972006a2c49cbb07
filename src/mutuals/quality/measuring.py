"""Hide friendships, recommend from the rest, and see which score finds them again."""

import numpy as np
from numpy.typing import NDArray

from mutuals.errors import InputError, UsageError
from mutuals.graph.build import build_rows, links_of
from mutuals.graph.graph import Graph
from mutuals.quality.evaluation import Evaluation, Quality
from mutuals.quality.history import History, step_number, written
from mutuals.quality.metrics import Bootstrap, Numbers, ranking_metrics
from mutuals.quality.model import LONGEST_SHORT_LIST, Model
from mutuals.quality.options import HOLDOUT, EvaluateOptions
from mutuals.quality.seen import has_seen
from mutuals.quality.splits import Split, count_friendships
from mutuals.quality.training import SHORT_LIST, train_model
from mutuals.quality.trial import Trial
from mutuals.query.options import SCORES, QueryOptions
from mutuals.query.rules import Flags
from mutuals.read.times import moment

CURVE_LENGTH = 50
# The least number of visible friends in each band of users.
BANDS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 200)


def check_request(settings: EvaluateOptions, options: QueryOptions, model: Model | None, timed: bool) -> None:
    """Refuse before the input is read."""
    if model:
        model.check_k(options.k)
    largest = SHORT_LIST if settings.learn else LONGEST_SHORT_LIST
    if options.k is None or options.k > largest:
        cause = "a model ranks a short list of that length" if settings.learn else "metrics need a cut"
        raise UsageError(f"-k {options.k or 'all'} is too many; use -k {largest} or less, as {cause}")
    if settings.split_at is not None:
        if step_number(settings.split_at) is None:
            moment(settings.split_at, "--split-at")
        if not timed:
            raise UsageError("--split-at needs each link's time; name its column with --time")


def evaluate_scores(
    history: History,
    later: Graph | None,
    settings: EvaluateOptions,
    options: QueryOptions,
    model: Model | None,
) -> Evaluation:
    random = np.random.default_rng(settings.seed)
    split, description = _split(history, later, settings, random)
    graph = split.visible
    hidden = build_rows(len(graph.people), *links_of(split.truth)[:2], both_ways=True)
    rankers: dict[str, str | Model] = {score: score for score in SCORES}
    if model:
        if has_seen(model.seen, graph.people, hidden):
            raise InputError(
                "the model was trained on the hidden friendships, which would flatter it; "
                "use --learn, or measure it on friendships made after its training (--later, --split-at)"
            )
        model.check_fit(graph)
        rankers["model"] = model
    learned = train_model(history.visible(split), settings.seed, options.threads) if settings.learn else None
    if learned:
        rankers["learned"] = learned

    assert options.k is not None
    k, trial = options.k, Trial.of(split, settings.sample, random, history.rules, options.threads)
    longest = min(max(k, CURVE_LENGTH), model.short_list if model else LONGEST_SHORT_LIST)
    hits = {name: trial.hits(ranker, longest) for name, ranker in rankers.items()}
    recalls = {score: ranking_metrics(hits[score][:, :k], trial.hidden)["recall"] for score in SCORES}
    best = max(recalls, key=lambda score: recalls[score].mean())
    bootstrap, bands = trial.bootstrap(settings.seed), _bands(trial)
    scores = {
        name: _quality(each, k, trial.hidden, bootstrap, bands, recalls[best]) for name, each in hits.items()
    }
    return Evaluation(
        split=description,
        seed=settings.seed,
        k=k,
        visible_friendships=count_friendships(graph.linked),
        hidden_friendships=count_friendships(hidden),
        users=int(np.count_nonzero(split.truth.length)),
        scored_users=len(trial.users),
        users_with_suggestions=bootstrap.share(trial.suggested_any()),
        second_degree=bootstrap.share(trial.second_degree(), trial.hidden),
        best_plain=best,
        scores=scores,
        bands={name: int(members.sum()) for name, members in bands.items()},
        learned=learned,
    )


def _split(
    history: History, later: Graph | None, settings: EvaluateOptions, random: np.random.Generator
) -> tuple[Split, str]:
    split: Split | None
    share = settings.holdout or HOLDOUT
    if later is not None:
        split, description = history.against(later), "those that are new in the later snapshot"
    elif settings.split_at is not None:
        split, description = history.split_at(settings.split_at), ""
    else:
        split, description = next(history.splits(share, random), None), f"a random {100 * share:g}%"
    if split and split.moment is not None:
        description = f"those made from {written(split.moment)} on"
    if split is None or not split.truth.length.any():
        remedy = (
            "check that --later is the newer file, with the same ids" if later else "choose another split"
        )
        raise InputError(f"the split hides no new friendship between two of the earlier users; {remedy}")
    return split, description


def _bands(trial: Trial) -> dict[str, Flags]:
    graph = trial.split.visible
    friends = (graph.lists if graph.links == "follows" else graph.linked).length[trial.users]
    bands = {}
    for least, beyond in zip(BANDS, [*BANDS[1:], np.inf], strict=True):
        end = "+" if beyond == np.inf else f"-{beyond - 1}" if beyond > least + 1 else ""
        bands[f"{least}{end}"] = (least <= friends) & (friends < beyond)
    return {name: members for name, members in bands.items() if members.any()}


def _quality(
    hits: Flags,
    k: int,
    hidden: NDArray[np.int64],
    bootstrap: Bootstrap,
    bands: dict[str, Flags],
    best: Numbers,
) -> Quality:
    metrics = ranking_metrics(hits[:, :k], hidden)
    recall = metrics["recall"]
    # A product of the two arrays would take eight times the memory of `hits`.
    found_at_rank = np.einsum("ur,u->r", hits, 1 / hidden) / len(hits)
    return Quality(
        **{name: bootstrap.share(values) for name, values in metrics.items()},
        gain=bootstrap.gain(recall - best),
        recall_by_k=found_at_rank.cumsum().round(6).tolist(),
        recall_by_friends=[round(float(recall[members].mean()), 6) for members in bands.values()],
    )
