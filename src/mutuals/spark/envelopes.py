"""Letters as rows. A letter is any Python object, pickled and cut into pieces of at most a megabyte.

So the JVM moves a few large values and never looks at a link, and no row comes near its limit of 2 GB.
"""

import logging
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from mutuals.notices import log
from mutuals.spark.setting import DRIVER, Letters

PIECE_BYTES = 1 << 20
# These tell a row from all others, and sort rows as they were sent.
PLACE = ("sender", "letter", "piece")
SCHEMA = pa.schema([*((name, pa.int64()) for name in ("to", *PLACE, "pieces")), ("data", pa.binary())])


def sealed(sender: int, letters: Iterable[tuple[int, Any]]) -> Iterator[pa.RecordBatch]:
    for number, (to, letter) in enumerate(letters):
        data = pickle.dumps(letter, protocol=5)
        starts = range(0, len(data), PIECE_BYTES)
        for piece, start in enumerate(starts):
            row = to, sender, number, piece, len(starts), data[start : start + PIECE_BYTES]
            yield pa.record_batch([[cell] for cell in row], schema=SCHEMA)


def opened(rows: Iterable[Any]) -> Letters:
    """Each letter with its address, as soon as its last piece is in."""
    unfinished: dict[tuple[int, int], dict[int, bytes]] = {}
    for to, sender, number, piece, pieces, data in rows:
        arrived = unfinished.setdefault((sender, number), {})
        arrived[piece] = data
        if len(arrived) == pieces:
            del unfinished[sender, number]
            yield to, pickle.loads(b"".join(arrived.pop(at) for at in range(pieces)))
    assert not unfinished, "part of a letter went elsewhere"


def opened_batches(batches: Iterator[pa.RecordBatch]) -> Letters:
    return opened(
        [cell[row].as_py() for cell in batch.columns] for batch in batches for row in range(len(batch))
    )


@dataclass(frozen=True)
class _Notice:
    # The line of code that logged it.
    origin: tuple[str, int]
    level: int
    text: str


def with_notices(letters: Letters) -> Letters:
    """Nobody reads an executor's log, so what a step logs is sent to the driver."""
    notices: list[_Notice] = []

    def divert(record: logging.LogRecord) -> bool:
        notices.append(_Notice((record.module, record.lineno), record.levelno, record.getMessage()))
        return False

    log.addFilter(divert)
    try:
        yield from letters
    finally:
        log.removeFilter(divert)
    yield from ((DRIVER, notice) for notice in notices)


def without_notices(letters: Letters) -> list[Any]:
    """The other letters. The first notice of each kind is logged."""
    others, notices = [], dict[tuple[str, int], _Notice]()
    for _, letter in letters:
        if isinstance(letter, _Notice):
            notices.setdefault(letter.origin, letter)
        else:
            others.append(letter)
    for notice in notices.values():
        log.log(notice.level, "%s", notice.text)
    return others
