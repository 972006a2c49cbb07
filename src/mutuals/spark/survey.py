"""What the driver learns of the input: its ids from samples, and its faults and totals from reports."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_arrow
from mutuals.declare import flag
from mutuals.graph.clean import Counts, check_links, report
from mutuals.graph.ids import text_array
from mutuals.graph.people import number_people
from mutuals.query.rules import warn_of_unknown
from mutuals.read.options import ReadOptions
from mutuals.read.pieces import Piece, join_pieces
from mutuals.spark.budget import most_cells
from mutuals.spark.chunks import NO_LINKS, Source, Summary
from mutuals.spark.shards import Census


class Survey:
    def __init__(self, source: Source, reports: list[Summary | Piece], reading: ReadOptions) -> None:
        """`reports` are those of the reading tasks."""
        self.dates = [each for each in reports if isinstance(each, Piece)]
        summaries = [each for each in reports if isinstance(each, Summary)]
        self._source, self._reading = source, reading
        self._findings = [each.findings for each in summaries]
        how = source.describe(self._findings, list(dict.fromkeys(each.how for each in summaries if each.how)))
        read = join_pieces(self._findings, how, from_text=False)
        self._description = read.description
        self._links = sum(each.links for each in summaries)
        self._self_links = sum(each.self_links for each in summaries)
        check_links(self._links, self._self_links, read)
        sampled = [each for each in summaries if each.ends]
        self.sample, drawn = number_people([each.sample for each in sampled], reading.id_order)
        self.ends = sum(each.ends for each in sampled)
        # About how many link ends lie from each sampled id up to the next.
        shares = [np.full(len(each.sample), each.ends / len(each.sample)) for each in sampled]
        self._ends_from = np.bincount(np.concatenate(drawn), np.concatenate(shares))

    def even_bounds(self, ranges: int) -> pa.Array:
        """The first id of each range but the first, so that all hold about as many link ends."""
        before = self._ends_from.cumsum() - self._ends_from
        firsts = np.flatnonzero(np.diff(before * ranges // self.ends)) + 1
        return self.sample.ids.take(to_arrow(firsts))

    def cells(self, memory: int) -> pa.Array:
        """The ids at which a block may begin."""
        most = most_cells(self.ends, memory)
        return self.sample.ids[1:] if len(self.sample) <= most else self.even_bounds(most)

    def report(self, censuses: Sequence[Census]) -> None:
        """The checks and notices of the local engine's reading, from the shards' totals."""
        repeats = [replace(NO_LINKS, owners=census.repeated_owner) for census in censuses]
        self._source.check([*self._findings, *repeats])
        counts = Counts(
            people=sum(each.people for each in censuses),
            links=self._links,
            self_links=self._self_links,
            entries=sum(each.entries for each in censuses),
            friendships=sum(each.friendships for each in censuses),
            one_way=sum(each.one_way for each in censuses),
            example=next((each.one_way_example for each in censuses if each.one_way_example), None),
        )
        report(self._description, counts, self._reading.links)
        for rule in sorted({rule for each in censuses for rule in each.unknown}):
            unknown = [each.unknown[rule] for each in censuses if rule in each.unknown]
            firsts, _ = number_people([text_array(first for _, first in unknown)], self.sample.order)
            warn_of_unknown(flag(rule), sum(count for count, _ in unknown), firsts.text_of(0))
