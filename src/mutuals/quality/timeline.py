"""Splits by date. A friendship dates from the first link that names it, either way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mutuals.graph.buckets import Weights
from mutuals.graph.build import build_rows, links_of
from mutuals.graph.graph import Graph
from mutuals.graph.links import Links
from mutuals.graph.people import number_people
from mutuals.graph.weights import decay, floats
from mutuals.kernels.rows import Indices
from mutuals.quality.splits import Split, new_links
from mutuals.query.plan import without_links
from mutuals.query.rules import Flags


@dataclass(frozen=True)
class Timeline:
    """A graph's links before merging, so that it can be rebuilt as it once was."""

    graph: Graph
    source: Indices
    target: Indices
    time: Weights
    # Before any decay.
    weight: Weights | None
    # From --as-of. Otherwise ages run from the newest link kept, so that hidden ones leave no trace.
    as_of: float | None

    @classmethod
    def of(cls, graph: Graph, raw: Links, as_of: float | None) -> "Timeline":
        # Numbered as the graph was. `find` would miss an id that loading has respelled, as it may a UUID.
        _, (source, target, _) = number_people([raw.source, raw.target, raw.loners], graph.people.order)
        weight = None if raw.weight is None else floats(raw.weight)
        return cls(graph, source, target, floats(raw.time), weight, as_of)

    def only(self, keep: Flags) -> "Timeline":
        source, target, time = self.source[keep], self.target[keep], self.time[keep]
        weights = weight = None if self.weight is None else self.weight[keep]
        graph, as_of = self.graph, self.as_of
        if graph.half_life is not None and len(time):
            as_of = float(time.max()) if as_of is None else as_of
            weights = decay(time, graph.half_life, as_of) * (1.0 if weight is None else weight)
        lists = build_rows(len(graph.people), source, target, weights, both_ways=graph.links == "friends")
        return Timeline(replace(graph, lists=lists, as_of=as_of), source, target, time, weight, self.as_of)

    def split(self, moment: float, until: Graph | None = None) -> Split:
        """Hide the friendships from `moment` on. Those of people who had none before are no part of it."""
        visible = self.only(self.time < moment).graph
        absent, new = visible.linked.length == 0, new_links(visible, until or self.graph)
        return Split(visible, without_links(new, owner_dropped=absent, item_dropped=absent), moment)

    def splits(self, share: float) -> Iterator[Split]:
        """The newest `share` of the friendships hidden, then the `share` before those, and so on."""
        began = np.sort(self._beginnings())
        size, until = max(round(share * len(began)), 1), self.graph
        # Friendships of one moment stay on one side, and those of the first are never hidden.
        began = began[began > began[0]] if len(began) else began
        for moment in np.unique(np.r_[began[:1], began[-size::-size]])[::-1]:
            split = self.split(float(moment), until)
            until = split.visible
            yield split

    def _beginnings(self) -> Weights:
        # Merging keeps a link's largest weight, so the negated time finds its earliest.
        rows = build_rows(len(self.graph.people), self.source, self.target, -self.time, both_ways=True)
        a, b, negated = links_of(rows)
        return np.empty(0) if negated is None else -negated[a < b]
