"""The public functions. A `_results` function gives the same job as blocks, for the writers."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_arrow
from mutuals.engines.given_pairs import pair_block, score_given_pairs
from mutuals.engines.local import run_locally
from mutuals.engines.passes import explained, scored
from mutuals.errors import UsageError
from mutuals.extras import require_extra
from mutuals.graph.clean import build_graph
from mutuals.graph.graph import Graph
from mutuals.graph.links import Links
from mutuals.graph.people import IdType
from mutuals.graph.results import Results
from mutuals.graph.stats import Stats, graph_stats
from mutuals.kernels.rows import Indices
from mutuals.notices import log
from mutuals.query.job import Job, pairs_job, recommend_job
from mutuals.query.options import JOB_OPTIONS, Each, QueryOptions
from mutuals.query.plan import make_plan
from mutuals.query.rules import NO_RULES, RuleReader
from mutuals.read.options import ReadOptions
from mutuals.read.source import read_links
from mutuals.read.times import moment
from mutuals.storage.database import Database, is_database_url

if TYPE_CHECKING:
    from mutuals.quality.model import Model

__all__ = ["Each", "Graph", "Stats"]


def load(source: Any, **options: Any) -> Graph:
    """Read and clean a graph once: from files, folders, a URL, a database, a table or pairs."""
    with open_input(source, options, ("threads",)) as opened:
        return opened.graph


def recommend(graph: Any, k: int | None = 10, users: Any = None, **options: Any) -> pa.Table:
    """Each user's best `k` candidates, or all of them with `k=None`."""
    return recommend_results(graph, k=k, users=users, **options).table()


def recommend_batches(
    graph: Any, k: int | None = 10, users: Any = None, **options: Any
) -> pa.RecordBatchReader:
    """The rows of `recommend`, computed as they are read."""
    return recommend_results(graph, k=k, users=users, **options).reader()


def pairs(graph: Any, **options: Any) -> pa.RecordBatchReader:
    """Every two people who share a friend and are not friends, computed as they are read."""
    return pairs_results(graph, **options).reader()


def score(graph: Any, pairs: Any, **options: Any) -> pa.Table:
    """The mutual friends and score of each given pair, in the given order."""
    return score_results(graph, pairs, **options).table()


def explain(graph: Any, a: Any, b: Any, **options: Any) -> list[Any]:
    """The ids of the people who connect `a` to `b`, in id order."""
    with open_input(graph, options, JOB_OPTIONS["explain"]) as opened:
        rules = opened.reader.rules()
        user, candidate = (opened.reader.find([person], "user", rules.removed) for person in (a, b))
    plan = make_plan(opened.graph, "mutual", rules, opened.options.threads)
    people = opened.graph.people
    via = explained(scored(pair_block(people, user, candidate), plan), plan, len(people)).via
    assert via is not None
    return list(people.ids.take(to_arrow(np.sort(via))).to_pylist())


def stats(graph: Any, **options: Any) -> Stats:
    """How the input was read, its size and shape, and how large `pairs` would be."""
    with open_input(graph, options, JOB_OPTIONS["stats"]) as opened:
        every_candidate = QueryOptions(k=None, threads=opened.options.threads)

    def count_candidates(users: Indices) -> int:
        job = recommend_job(opened.graph, every_candidate, NO_RULES, users)
        return sum(run_locally(job).map(lambda block: len(block.candidates)))

    return graph_stats(opened.graph, count_candidates)


def recommend_results(source: Any, **options: Any) -> Results[Any]:
    model, run = _model(options), _engine(options)
    with open_input(source, options, JOB_OPTIONS["recommend"]) as opened:
        rules = opened.reader.rules()
        users = opened.reader.users(rules.removed)
    if model is None:
        return run(recommend_job(opened.graph, opened.options, rules, users))
    from mutuals.quality.rerank import run_with_model

    model.check_fit(opened.graph)
    shortlisting = replace(opened.options, model=None, score=model.score)
    return run_with_model(recommend_job(opened.graph, shortlisting, rules, users), model)


def pairs_results(source: Any, **options: Any) -> Results[Any]:
    if options.get("engine") == "cuda":
        raise UsageError("--engine cuda runs recommend alone; use --engine local for pairs")
    run = _engine(options)
    with open_input(source, options, JOB_OPTIONS["pairs"]) as opened:
        rules = opened.reader.rules(dismissed_both_ways=True)
        users = opened.reader.users(rules.removed)
    return run(pairs_job(opened.graph, opened.options, rules, users))


def score_results(source: Any, pairs: Any, **options: Any) -> Results[Any]:
    with open_input(source, options, JOB_OPTIONS["score"]) as opened:
        rules, columns = opened.reader.rules(), opened.reader.read(pairs, 2, "pairs")
    plan = make_plan(opened.graph, opened.options.score or "mutual", rules, opened.options.threads)
    people, threads = opened.graph.people, opened.options.threads
    return score_given_pairs(people, plan, columns, threads, options.get("id_type"))


def _engine(options: Mapping[str, Any]) -> Callable[[Job], Results[Any]]:
    """Chosen before the input is read, so that a missing GPU is reported at once."""
    if options.get("engine", "local") == "local":
        return run_locally
    if QueryOptions.pick(options).engine == "spark":
        raise UsageError("from Python, Spark takes a DataFrame; call mutuals.spark.recommend or pairs")
    require_extra("cupy", "cuda", "--engine cuda")
    from mutuals.engines.cuda import require_gpu, run_on_gpu

    require_gpu()
    return run_on_gpu


def _model(options: Mapping[str, Any]) -> "Model | None":
    if options.get("model") is None:
        return None
    from mutuals.quality.model import load_model

    asked = QueryOptions.pick(options)
    model = load_model(asked.model)
    model.check_k(asked.k)
    return model


@dataclass(frozen=True)
class OpenInput:
    graph: Graph
    options: QueryOptions
    reader: RuleReader
    # The links before cleaning, if they were asked for.
    links: Links | None = None


@contextmanager
def open_input(
    source: Any, keywords: Mapping[str, Any], query_names: Collection[str], *, keep_links: bool = False
) -> Iterator[OpenInput]:
    """Check the keywords and load the graph. A database's snapshot stays open for the rules that query it."""
    check_keywords(keywords, [*query_names, *ReadOptions.declarations()])
    options = QueryOptions.pick(keywords)
    if isinstance(source, Graph):
        if misplaced := [name for name in keywords if name not in query_names]:
            raise UsageError(f"{misplaced[0]}= says how to read the input; pass it to mutuals.load")
        yield _with_state(source, options, None, None)
        return
    reading = ReadOptions.pick(keywords)
    if isinstance(source, list) and len(source) == 1 and is_database_url(source[0]):
        source = source[0]
    with Database(source) if is_database_url(source) else nullcontext() as database:
        links = read_links(source, reading, database=database, threads=options.threads)
        graph = build_graph(
            links,
            links=reading.links,
            id_order=reading.id_order,
            id_type=reading.id_type,
            half_life=reading.half_life,
            as_of=None if reading.as_of is None else moment(reading.as_of, "--as-of"),
            threads=options.threads,
        )
        if not keep_links:
            warn_of_idle_time(reading)
        kept = links if keep_links else None
        del links
        yield replace(_with_state(graph, options, reading.id_type, database), links=kept)


def _with_state(graph: Graph, options: QueryOptions, id_type: IdType | None, database: Any) -> OpenInput:
    """The input as the service has changed it, if there is a `state`."""
    if options.state is None:
        return OpenInput(graph, options, RuleReader(graph.people, options, database))
    from mutuals.state.replay import replay
    from mutuals.state.saved import read_state

    saved = read_state(options, graph.links)
    graph = replay(graph, saved, id_type, options.threads)
    return OpenInput(graph, options, RuleReader(graph.people, options, database, saved.choices))


def warn_of_idle_time(reading: ReadOptions) -> None:
    if reading.time is not None and reading.half_life is None:
        log.warning("--time changes no score without --half-life; add one, such as --half-life 90d")


def check_keywords(keywords: Mapping[str, Any], known: list[str]) -> None:
    for name in keywords:
        if name not in known:
            guess = "".join(f"; did you mean {close}=?" for close in get_close_matches(name, known, 1))
            raise UsageError(f"this call takes no option {name}={guess}")
