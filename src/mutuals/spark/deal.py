"""The second step: each link goes to the shards of both its ends, and each rule's row to its person's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mutuals.arrays import to_arrow
from mutuals.errors import InputError
from mutuals.graph.ids import convert, is_text
from mutuals.graph.people import number_people
from mutuals.graph.weights import FAINT_LINKS, has_faint_links, link_weights
from mutuals.kernels.rows import NO_INDICES, NO_NUMBERS
from mutuals.query.scores import SCORES
from mutuals.read.pieces import Piece
from mutuals.spark.chunks import Chunk
from mutuals.spark.parcel import Lists, grouped, pack
from mutuals.spark.setting import Letters, Setting

# Mentions that are no rule's: users who must exist, and the first ids of the input's rows.
NAMED_USERS, OWNERS = "user", "owners"


class Mention(NamedTuple):
    """Rows of a rule, bound for the shards of `ids`."""

    name: str
    ids: pa.Array
    values: pa.Array | None = None


@dataclass(frozen=True)
class Dealer:
    setting: Setting
    # The first id of each shard but the first.
    bounds: pa.Array
    dates: Sequence[Piece]
    half_life: float | None
    as_of: float | None

    def deal(self, _: int, letters: Iterator[Chunk | Mention]) -> Letters:
        for letter in letters:
            if isinstance(letter, Mention):
                yield from self._deal_mention(letter)
            else:
                yield from self._deal_links(letter)
                yield from self._deal_mention(Mention(OWNERS, letter.owners))

    def _weights(self, chunk: Chunk) -> NDArray[np.float64]:
        if not (self.setting.weighted and len(chunk.source)):
            return NO_NUMBERS
        measures = chunk.measures(self.dates)
        weights, _ = link_weights(measures, self.half_life, self.as_of)
        if SCORES[self.setting.options.score or "mutual"].normaliser and has_faint_links(measures, weights):
            raise InputError(FAINT_LINKS)
        assert weights is not None
        return weights

    def _deal_links(self, chunk: Chunk) -> Letters:
        # As UUIDs, ids in upper case would change places with others, or merge with them.
        if self.setting.id_type == pa.uuid() != chunk.ids.type:
            raise InputError("some files hold ids as UUIDs and others as text; add --id-type string")
        ids, _ = self._as_people(chunk.ids)
        shard_of, weights = self.setting.ranges_of(ids, self.bounds), self._weights(chunk)
        source, target = shard_of[chunk.source], shard_of[chunk.target]
        crossing = np.flatnonzero(source != target)
        links = np.concatenate([np.arange(len(source)), crossing])
        chosen = dict(grouped(np.concatenate([source, target[crossing]])))
        for shard, people in grouped(shard_of):
            at = links[chosen.get(shard, NO_INDICES)]
            ones = np.ones(len(at), np.uint32)
            each = Lists(chunk.source[at], ones, chunk.target[at], weights[at] if weights.size else weights)
            yield shard, pack(ids, people.astype(np.uint32), {"links": each}, {})

    def _deal_mention(self, mention: Mention) -> Letters:
        if not len(mention.ids):
            return
        # An id of another type is nobody. The first shard counts it as unknown.
        ids, fits = self._as_people(mention.ids)
        shard_of = np.zeros(len(fits), np.int32)
        people, (person,) = number_people([ids], self.setting.order, threads=1)
        shard_of[fits] = self.setting.ranges_of(people.ids, self.bounds)[person]
        for shard, rows in grouped(shard_of):
            name, *columns = mention
            yield shard, Mention(name, *(column and column.take(to_arrow(rows)) for column in columns))

    def _as_people(self, ids: pa.Array) -> tuple[pa.Array, NDArray[np.bool_]]:
        kind = self.setting.id_type
        return convert(ids, pa.large_string() if is_text(kind) else kind)
