"""Results cut into a given number of parts, with rows spread evenly and no user in two of them.

Even parts need the number of rows beforehand, so a first pass counts them. It keeps the blocks that fit a
fixed budget, and the second pass computes only the others again.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from mutuals.graph.block import Block
from mutuals.graph.results import Results
from mutuals.parallel import ordered_map

Encoded = TypeVar("Encoded")

_KEPT_BYTES = 256 << 20


def split(
    results: Results[Any], parts: int, encode: Callable[[Block], Encoded]
) -> Iterator[Iterator[Encoded]]:
    """The encoded blocks of each part in turn, empty parts included."""
    if parts == 1:
        yield results.map(encode)
        return
    tasks = list(results.tasks())
    counting = replace(results, tasks=lambda: tasks, on_progress=lambda share: results.on_progress(share / 2))
    kept, first_rows, bytes_seen = {}, [0], 0
    for number, block in enumerate(counting.map(lambda block: block)):
        first_rows.append(first_rows[-1] + len(block.candidates))
        bytes_seen += sum(getattr(column, "nbytes", 0) for column in vars(block).values())
        if bytes_seen <= _KEPT_BYTES:
            kept[number] = block

    def cut(number: int) -> list[tuple[int, Encoded]]:
        block = kept.pop(number, None) or results.compute(tasks[number][0])
        # A user goes to the part that their central row falls in.
        central_rows = first_rows[number] + (block.offsets[:-1] + block.offsets[1:]) // 2
        part_of = np.minimum(central_rows * parts // max(first_rows[-1], 1), parts - 1)
        bounds = [*np.unique(part_of, return_index=True)[1], len(part_of)]
        return [(int(part_of[start]), encode(_users(block, start, end))) for start, end in pairwise(bounds)]

    def numbered() -> Iterator[tuple[int, Encoded]]:
        for number, pieces in enumerate(ordered_map(cut, range(len(tasks)), results.threads)):
            results.on_progress((1 + tasks[number][1]) / 2)
            yield from pieces

    done = 0
    for part, pieces in groupby(numbered(), itemgetter(0)):
        yield from (iter(()) for _ in range(done, part))
        yield map(itemgetter(1), pieces)
        done = part + 1
    yield from (iter(()) for _ in range(done, parts))


def _users(block: Block, start: int, end: int) -> Block:
    """The rows of `block.users[start:end]`."""
    first, last = block.offsets[start], block.offsets[end]
    changes = {name: getattr(block, name) for name in ("candidates", "mutual", "score")}
    changes = {name: column[first:last] for name, column in changes.items() if column is not None}
    if block.via is not None and block.via_offsets is not None:
        bounds = block.via_offsets[first : last + 1]
        changes |= {"via": block.via[bounds[0] : bounds[-1]], "via_offsets": bounds - bounds[0]}
    return replace(
        block, users=block.users[start:end], offsets=block.offsets[start : end + 1] - first, **changes
    )
