"""Spark as a postal service: steps that run on executors write letters, and a shuffle delivers them.

Only the DataFrame API is used, which Spark Connect has too.
"""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.utils import is_remote

from mutuals.errors import MutualsError
from mutuals.spark.envelopes import (
    PLACE,
    SCHEMA,
    opened,
    opened_batches,
    sealed,
    with_notices,
    without_notices,
)
from mutuals.spark.failures import in_one_line
from mutuals.spark.setting import DRIVER, Letters, Step

# The first with `repartitionById`.
_OLDEST_SPARK = (4, 1)
_ROWS_A_PARTITION, _ROWS_A_QUERY = 8, 128
# Letters are only passed through, and in memory they would crowd a small JVM.
_OFF_THE_HEAP = StorageLevel.DISK_ONLY


class Post:
    """Where mail starts."""

    @in_one_line()
    def __init__(self, session: SparkSession) -> None:
        # Under spark-submit and Spark Connect, the cluster settles the version.
        if tuple(map(int, session.version.split(".")[:2])) < _OLDEST_SPARK:
            raise MutualsError(f"Spark {session.version} is too old for mutuals; use Spark 4.3 or later")
        self.session = session

    @in_one_line()
    def cores(self) -> int:
        # A range has a partition for each core, and Spark Connect tells their number in no other way.
        numbers = self.session.range(1 << 17).selectExpr("spark_partition_id() AS core")
        return int(numbers.selectExpr("max(core)").collect()[0][0]) + 1

    @in_one_line()
    def send(self, letters: Iterable[Any], first: int = 0, tasks: int | None = None) -> "Mail":
        """`letters` to addresses that count up from `first`, and by default to a task each."""
        addressed = list(enumerate(letters, first))
        rows = pa.Table.from_batches(sealed(DRIVER, addressed), SCHEMA)
        return Mail(self.session.createDataFrame(rows)).deliver(tasks or max(len(addressed), 1))

    def scan(self, frame: DataFrame, step: Step, used: Container[int | None], first: int = 0) -> "Mail":
        """Run `step` on the Arrow batches of each partition. Addresses count up from `first`.

        Columns keep their names and places, but only those at the places `used` are read.
        """
        names = frame.columns

        def addressed(batches: Iterator[pa.RecordBatch]) -> Letters:
            # Where the driver holds the rows, `spark_partition_id()` is 0 in every partition.
            task = TaskContext.get()
            assert task is not None
            for batch in filter(len, batches):
                yield first + task.partitionId(), batch.rename_columns(names)

        return _run(_only(frame, used, "{}"), addressed, step)

    @in_one_line()
    def first_rows(self, frame: DataFrame, count: int, as_text: Container[int]) -> pa.RecordBatch:
        """Columns keep their names and places, but only those at the places `as_text` are read."""
        # `toArrow` would run every partition, and take the rows of any.
        rows = _only(frame, as_text, "string({})").take(count)
        columns = (
            pa.array([row[at] for row in rows], pa.string()) if at in as_text else pa.nulls(len(rows))
            for at in range(len(frame.columns))
        )
        return pa.record_batch(list(columns), frame.columns)


def _only(frame: DataFrame, used: Container[Any], expression: str) -> DataFrame:
    # A frame's own names may repeat, or hold dots.
    plain = [f"c{at}" for at in range(len(frame.columns))]
    values = (expression.format(name) if at in used else "false" for at, name in enumerate(plain))
    return frame.toDF(*plain).selectExpr(*map("{} AS {}".format, values, plain))


@dataclass(frozen=True)
class Mail:
    """Letters on their way. Nothing runs until some are asked for."""

    frame: DataFrame

    def __or__(self, other: "Mail") -> "Mail":
        return Mail(self.frame.union(other.frame))

    def map(self, step: Step) -> "Mail":
        """What `step` writes, given each address and its letters."""
        return _run(self._for_tasks, opened_batches, step)

    def deliver(self, tasks: int, *, in_order: bool = False) -> "Mail":
        """Bring each address's letters together. They come as they were sent only if `in_order`."""
        frame = self._for_tasks.repartitionById(tasks, (self.frame["to"] % tasks).cast("int"))
        return Mail(frame.sortWithinPartitions(*PLACE) if in_order else frame)

    @in_one_line()
    def keep(self) -> "Mail":
        """Cache the letters. Those that are lost with an executor are written again."""
        return Mail(self.frame.persist(_OFF_THE_HEAP))

    @in_one_line()
    def release(self) -> None:
        self.frame.unpersist()

    @in_one_line()
    def reports(self) -> list[Any]:
        """The letters for the driver, by sender."""
        return without_notices(opened(_collected(self.frame.where(self.frame["to"] == DRIVER))))

    def stream(self) -> Iterator[Any]:
        """Every letter in the order sent, fetched a few at a time."""
        kept, fetched = Mail(self._for_tasks).keep(), _by_query if is_remote() else _by_partition
        try:
            with in_one_line():
                yield from (letter for _, letter in opened(fetched(kept.frame)))
        finally:
            kept.release()

    def rows(
        self, step: Callable[[int, Iterator[Any]], Iterator[pa.RecordBatch]], schema: pa.Schema
    ) -> DataFrame:
        """A DataFrame of the batches that `step` gives."""
        columns = from_arrow_schema(schema)
        expected = to_arrow_schema(columns)

        def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for address, letters in _by_address(opened_batches(batches)):
                yield from (batch.cast(expected) for batch in step(address, letters))

        return self._for_tasks.mapInArrow(run, columns)

    @property
    def _for_tasks(self) -> DataFrame:
        return self.frame.where(self.frame["to"] != DRIVER)


def _run(frame: DataFrame, addressed: Callable[[Iterator[pa.RecordBatch]], Letters], step: Step) -> Mail:
    def run(nonce: bytes, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for address, letters in _by_address(addressed(batches)):
            yield from sealed(address, with_notices(step(address, letters)))

    # Spark answers equal plans from its cache, though the files under them may have changed since.
    return Mail(frame.mapInArrow(partial(run, os.urandom(8)), from_arrow_schema(SCHEMA)))


def _by_address(letters: Letters) -> Iterator[tuple[int, Iterator[Any]]]:
    return ((address, map(itemgetter(1), group)) for address, group in groupby(letters, itemgetter(0)))


def _collected(frame: DataFrame) -> list[Row]:
    return sorted(frame.collect(), key=itemgetter(*PLACE))


def _by_partition(frame: DataFrame) -> Iterator[Row]:
    ranges = frame.repartitionByRange(frame.count() // _ROWS_A_PARTITION + 1, *PLACE)
    return ranges.sortWithinPartitions(*PLACE).toLocalIterator(prefetchPartitions=True)


def _by_query(frame: DataFrame) -> Iterator[Row]:
    """Spark Connect gathers a query's whole result on its server, within `spark.driver.maxResultSize`."""
    places = [tuple(row) for row in _collected(frame.select(*PLACE))]
    for start in range(0, len(places), _ROWS_A_QUERY):
        run = places[start : start + _ROWS_A_QUERY]
        yield from _collected(
            frame.where(f"array({', '.join(PLACE)}) BETWEEN array{run[0]} AND array{run[-1]}")
        )
