"""The cleaned graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from mutuals.graph.build import build_rows, links_of, transposed
from mutuals.graph.people import People
from mutuals.kernels.rows import Rows
from mutuals.notices import counted

LinkMeaning = Literal["friends", "listed", "follows"]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An immutable friendship graph, as `mutuals.load` returns it."""

    people: People
    links: LinkMeaning
    # Whom each person names. Under `friends` every link stands in both people's rows.
    lists: Rows
    description: str = ""
    # In seconds, and in seconds since 1970. The weights in `lists` have already decayed by them.
    half_life: float | None = None
    as_of: float | None = None
    # Whether a column gave weights. Decay alone also fills those in `lists`.
    read_weights: bool = False
    # Whether some weights are too small for the scores that square them.
    has_faint_links: bool = False

    @cached_property
    def named_by(self) -> Rows:
        """Who names each person."""
        return self.lists if self.links == "friends" else transposed(self.lists)

    @cached_property
    def linked(self) -> Rows:
        """Everyone linked to each person, either way."""
        if self.links == "friends":
            return self.lists
        return build_rows(len(self.people), *links_of(self.lists), both_ways=True)

    def __repr__(self) -> str:
        entries = int(self.lists.length.sum())
        links = counted(entries // 2, "friendship") if self.links == "friends" else counted(entries, "link")
        weighted = ", weighted" if self.lists.weights.size else ""
        users = counted(len(self.people), "user")
        return f"<mutuals.Graph: {users}, {links}, links={self.links!r}{weighted}>"
