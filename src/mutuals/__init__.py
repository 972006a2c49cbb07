"""People You May Know: second-degree pairs and ranked friend suggestions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mutuals.errors import InputError, MutualsError, OutputError, UsageError

if TYPE_CHECKING:
    from mutuals.api import explain, load, pairs, recommend, recommend_batches, score, stats
    from mutuals.graph.graph import Graph
    from mutuals.graph.stats import Stats
    from mutuals.quality_api import evaluate, train
    from mutuals.query.options import Each

__all__ = [
    "Each",
    "Graph",
    "InputError",
    "MutualsError",
    "OutputError",
    "Stats",
    "UsageError",
    "evaluate",
    "explain",
    "load",
    "pairs",
    "recommend",
    "recommend_batches",
    "score",
    "stats",
    "train",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` starts neither Numba nor Arrow.
    if name not in __all__:
        raise AttributeError(f"module 'mutuals' has no attribute {name!r}")
    module = import_module("mutuals.quality_api" if name in ("evaluate", "train") else "mutuals.api")
    return globals().setdefault(name, getattr(module, name))


def __dir__() -> list[str]:
    return __all__
