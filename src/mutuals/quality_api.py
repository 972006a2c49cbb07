"""The public functions that measure scores and learn one. Apart, they slow no other job's start."""

from collections.abc import Mapping
from typing import Any

from mutuals.api import open_input
from mutuals.errors import UsageError
from mutuals.extras import require_extra
from mutuals.graph.graph import Graph
from mutuals.quality.evaluation import Evaluation
from mutuals.quality.history import History
from mutuals.quality.measuring import check_request, evaluate_scores
from mutuals.quality.model import Model, load_model
from mutuals.quality.options import EvaluateOptions, TrainOptions
from mutuals.quality.training import train_model
from mutuals.query.options import JOB_OPTIONS, QueryOptions
from mutuals.read.options import ReadOptions
from mutuals.storage.address import is_database_url


def evaluate(graph: Any, k: int = 10, **options: Any) -> Evaluation:
    """Hide friendships, recommend from the rest, and measure how well each score finds them again."""
    options["k"] = k
    settings, asked = EvaluateOptions.pick(options), QueryOptions.pick(options)
    if settings.learn:
        require_extra("lightgbm", "learn", "--learn")
    model = None if asked.model is None else load_model(asked.model)
    check_request(settings, asked, model, timed=options.get("time") is not None)
    history = _history(graph, options, [*JOB_OPTIONS["evaluate"], *EvaluateOptions.declarations()])
    later = None if settings.later is None else _later(settings.later, history.graph, options)
    return evaluate_scores(history, later, settings, asked, model)


def train(graph: Any, **options: Any) -> Model:
    """Learn a score from the graph's own friendships."""
    seed = TrainOptions.pick(options).seed
    require_extra("lightgbm", "learn", "training")
    history = _history(graph, options, [*JOB_OPTIONS["train"], *TrainOptions.declarations()])
    return train_model(history, seed, QueryOptions.pick(options).threads)


def _history(source: Any, options: Mapping[str, Any], names: list[str]) -> History:
    timed = options.get("time") is not None
    if timed and isinstance(source, Graph):
        raise UsageError("a Graph keeps no times; with time=, pass the file or table itself")
    with open_input(source, options, names, keep_links=timed) as opened:
        as_of = None if options.get("as_of") is None else opened.graph.as_of
        return History.of(opened.graph, opened.reader.rules(), opened.links, as_of)


def _later(source: Any, earlier: Graph, options: Mapping[str, Any]) -> Graph:
    """A later snapshot is read as the input was."""
    if isinstance(source, Graph):
        if source.links != earlier.links:
            raise UsageError(f"later= has links={source.links!r}; load it with links={earlier.links!r} too")
        return source
    unused = () if is_database_url(source) else ("query", "table")
    names = [name for name in (*ReadOptions.declarations(), "threads") if name not in unused]
    reading = {name: options[name] for name in names if name in options} | {"links": earlier.links}
    # Unlike `load`, this does not warn that --time changes no score.
    with open_input(source, reading, ["threads"], keep_links=True) as opened:
        return opened.graph
