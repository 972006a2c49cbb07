"""A learned score, and the JSON file that holds it."""

import base64
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mutuals.errors import InputError, UsageError
from mutuals.graph.graph import Graph
from mutuals.kernels.features import FEATURES
from mutuals.kernels.trees import Forest
from mutuals.notices import log
from mutuals.query.options import SCORES
from mutuals.read.lines import unpacked
from mutuals.storage.locations import find_files

FORMAT, VERSION = "mutuals-model", 1
LONGEST_SHORT_LIST = 1000


@dataclass(frozen=True, eq=False)
class Model:
    """What `mutuals.train` learns. Pass it, or the file that `save` writes, as `model=`."""

    # The plain score that picks the short list. Without a forest it also ranks it.
    score: str
    short_list: int
    forest: Forest | None = field(repr=False)
    # A sketch of the friendships that training saw.
    seen: bytes = field(repr=False)
    # How it was trained, and how it did in validation.
    training: Mapping[str, Any] = field(repr=False)

    def check_k(self, k: int | None) -> None:
        if k is None or k > self.short_list:
            raise UsageError(
                f"the model ranks a short list of {self.short_list} candidates, so -k {k or 'all'} is too "
                f"many; use -k {self.short_list} or less, or a --score in place of --model"
            )

    def check_fit(self, graph: Graph) -> None:
        learned, given = self.training.get("graph"), kind_of(graph)
        if self.forest and learned != given:
            log.warning("%s", f"the model learned from {learned}, and the input has {given}; train one on it")

    def to_bytes(self) -> bytes:
        trees = self.forest and {name: lines.tolist() for name, lines in self.forest._asdict().items()}
        content = {
            "format": FORMAT,
            "version": VERSION,
            "score": self.score,
            "short_list": self.short_list,
            "training": self.training,
            "features": FEATURES if trees else [],
            "trees": trees,
            "seen": base64.b64encode(self.seen).decode(),
        }
        return json.dumps(content, separators=(",", ":"), allow_nan=False).encode() + b"\n"

    def save(self, destination: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        from mutuals.quality.files import write_file

        write_file(os.fspath(destination), self.to_bytes())


def kind_of(graph: Graph) -> str:
    return f"{'weighted' if graph.lists.weights.size else 'unweighted'} --links {graph.links}"


def load_model(source: Any) -> Model:
    """The model in a file, given by path or URL. A `Model` is returned as it is."""
    if isinstance(source, Model):
        return source
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"model= got a {type(source).__name__}; it needs a path, or what mutuals.train returns"
        )
    name = os.fspath(source)
    content = _parsed(name)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{name} is not a model file; --model takes what `mutuals train` writes")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise InputError(
            f"{name} has model format {version}, and this release reads {VERSION}; "
            "upgrade mutuals, or train the model again"
        )
    try:
        return _checked(content)
    except (LookupError, TypeError, ValueError, ArithmeticError):
        raise InputError(
            f"the model {name} is damaged or cut short; copy it again, or train it again"
        ) from None


def _parsed(name: str) -> Any:
    """The file's JSON, or as much as its beginning shows."""
    files = find_files([name])
    if len(files) != 1:
        return None
    with unpacked(files[0]) as (_, stream):
        # A graph given by mistake may be huge, so the rest is read only after a likely beginning.
        head = stream.read(1024)
        rest = iter(lambda: stream.read(1 << 20), b"")
        try:
            return json.loads(head + b"".join(rest)) if b"{" in head[:64] else None
        except (ValueError, RecursionError):
            return {"format": FORMAT} if FORMAT.encode() in head else None


def _checked(content: dict[str, Any]) -> Model:
    score, length = content["score"], content["short_list"]
    seen = base64.b64decode(content["seen"], validate=True)
    is_known = content["version"] == VERSION and score in SCORES
    if not (is_known and length in range(1, LONGEST_SHORT_LIST + 1) and seen):
        raise ValueError
    forest = None if content["trees"] is None else _checked_forest(content["features"], **content["trees"])
    return Model(score, int(length), forest, seen, dict(content["training"]))


@np.errstate(over="raise")
def _checked_forest(names: list[str], feature: Any, threshold: Any, leaf: Any) -> Forest:
    """The kernel checks no index, so all are checked here."""
    columns = np.array([FEATURES.index(name) for name in names], np.uint8)
    forest = Forest(
        columns[np.array(feature, np.uint8)], np.array(threshold, np.float32), np.array(leaf, np.float64)
    )
    trees, leaves = forest.leaf.shape
    nodes = trees, leaves - 1
    is_full = leaves.bit_count() == 1 and forest.feature.shape == forest.threshold.shape == nodes
    if not (is_full and np.isfinite(forest.threshold).all() and np.isfinite(np.abs(forest.leaf).sum())):
        raise ValueError
    return forest
