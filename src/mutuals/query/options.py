"""What a job computes. This module is light enough for `--help`."""

import re
from dataclasses import dataclass
from os import PathLike
from typing import Any

from mutuals.declare import Options, flag, option, positive_integer
from mutuals.errors import UsageError

SCORES = ("mutual", "adamic-adar", "resource-allocation", "jaccard", "cosine")
ENGINES = ("local", "spark", "cuda")
_SPARK = ("master", "task_memory")
_BYTES = {"k": 10**3, "m": 10**6, "g": 10**9}


class Each(tuple[Any, ...]):
    """Several sources for one rule, as a repeated flag gives them. A plain list would be a list of ids."""


def _sources(value: Any) -> Each:
    if isinstance(value, Each):
        return value or Each([[]])
    is_paths = isinstance(value, list | tuple) and value and all(isinstance(each, PathLike) for each in value)
    return Each(value if is_paths else [value])


def _rule(help: str) -> Any:
    return option(None, help, metavar="FILE", parse=_sources, repeatable=True)


def _cut(value: Any) -> int | None:
    try:
        return None if value is None or str(value) == "all" else positive_integer(value)
    except ValueError as needed:
        raise ValueError(f"{needed}, or 'all'") from None


def _master(value: Any) -> str:
    if not re.fullmatch(r"(spark|sc|k8s)://.+|yarn|local(-cluster)?(\[.+\])?", str(value)):
        raise ValueError("spark://HOST:PORT, sc://HOST:PORT, k8s://URL, yarn or local[N]")
    return str(value)


def _size(value: Any) -> int:
    if parts := re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmg])b?", str(value).strip().lower()):
        value = int(float(parts[1]) * _BYTES[parts[2]])
    if not isinstance(value, int) or value < _BYTES["k"]:
        raise ValueError("a size such as 500MB or 4GB")
    return value


@dataclass(frozen=True)
class QueryOptions(Options):
    k: int | None = option(10, "Suggestions for each user, or 'all'.", metavar="N|all", parse=_cut)
    user: Any = option(None, "Work for this person alone.", metavar="ID", repeatable=True)
    users: Each | None = _rule("Work for the people in this file alone.")
    score: str | None = option(None, "How candidates are scored. Default: mutual.", choices=SCORES)
    model: Any = option(None, "Rank with this model from `mutuals train`.", metavar="FILE")
    min_mutual: int = option(1, "Fewest mutual friends that count.", metavar="N", parse=positive_integer)
    counts: bool = option(False, "Add the number of mutual friends.")
    explain: int | None = option(None, "Name up to N mutual friends.", metavar="N", parse=positive_integer)
    exclude: Each | None = _rule("Pairs never suggested to each other. A link between them is dropped.")
    dismissed: Each | None = _rule("Pairs, viewer first, not suggested in that direction.")
    hide: Each | None = _rule("People never suggested to anyone.")
    only: Each | None = _rule("The only people who may be suggested.")
    remove: Each | None = _rule("People treated as absent.")
    private: Each | None = _rule("People whose links serve only their own suggestions.")
    groups: Each | None = _rule("Rows of user and group. Suggest only people who share a group.")
    max_degree: int | None = option(
        None, "People with more friends do not act as the mutual friend.", metavar="N", parse=positive_integer
    )
    state: Any = option(None, "The folder in which `mutuals serve` keeps its changes.", metavar="DIR")
    export_time: Any = option(
        None, "When the input was exported. It holds the changes before then.", metavar="TIME"
    )
    engine: str = option("local", "Where the job runs.", choices=ENGINES)
    master: str | None = option(
        None,
        "Spark's master, or sc://HOST for Spark Connect. Default: as Spark is configured.",
        metavar="URL",
        parse=_master,
    )
    task_memory: int | None = option(
        None, "The data that one Spark task may hold. Default: 1GB.", metavar="SIZE", parse=_size
    )
    threads: int | None = option(
        None, "Threads to use. Default: one a core.", metavar="N", parse=positive_integer
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _SPARK:
            if self.engine != "spark" and getattr(self, name) is not None:
                raise UsageError(f"{flag(name)} needs --engine spark")
        if self.export_time is not None and self.state is None:
            raise UsageError("--export-time needs --state DIR")
        if self.model is not None and self.score is not None:
            raise UsageError("--model is itself the score; give --model or --score, not both")
        if self.model is not None and self.engine != "local":
            raise UsageError(f"--engine {self.engine} cannot run a --model; use --engine local")


# Some rules change the graph that a job sees. The others choose who may be suggested.
LINK_RULES = ("exclude", "remove", "private", "max_degree")
RULES = (*LINK_RULES, "dismissed", "hide", "only", "groups")
# The columns of each rule that names people.
RULE_WIDTHS = {"exclude": 2, "dismissed": 2, "groups": 2, "hide": 1, "only": 1, "remove": 1, "private": 1}
STATE = ("state", "export_time")

# The query options that each job takes.
JOB_OPTIONS = {
    "recommend": (
        "k",
        "user",
        "users",
        "score",
        "model",
        "min_mutual",
        "explain",
        *RULES,
        *STATE,
        "engine",
        *_SPARK,
        "threads",
    ),
    "pairs": ("user", "users", "score", "min_mutual", "counts", *RULES, "engine", *_SPARK, "threads"),
    "score": ("score", *LINK_RULES, "threads"),
    "serve": ("score", "model", "min_mutual", *RULES, *STATE, "threads"),
    "evaluate": ("k", "model", *LINK_RULES, "threads"),
    "train": (*LINK_RULES, "threads"),
    "explain": (*LINK_RULES, "threads"),
    "stats": ("threads",),
}
