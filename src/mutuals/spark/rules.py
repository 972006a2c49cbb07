"""Rules on their way to the shards. Executors read a DataFrame, and the driver reads any other source."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mutuals.declare import flag
from mutuals.graph.ids import SLICE, as_text, decoded, joined, text_array
from mutuals.graph.order import IdOrder
from mutuals.graph.people import People
from mutuals.query.options import RULE_WIDTHS, Each, QueryOptions
from mutuals.query.rules import RuleReader, as_list, is_spelled_out
from mutuals.read.columns import SAMPLE_ROWS
from mutuals.read.rule_columns import IsPerson, Rule, choose_id_columns
from mutuals.read.rules import read_rule
from mutuals.spark.chunks import Chunk
from mutuals.spark.deal import NAMED_USERS, Mention
from mutuals.spark.frames import in_tables
from mutuals.spark.region import REVERSED
from mutuals.spark.setting import DRIVER, PAIR_RULES, PERSON_RULES, Letters

if TYPE_CHECKING:
    from mutuals.spark.mail import Mail, Post

# The addresses of one source, which must not meet another's.
_ADDRESSES = 1 << 32


def as_facts(options: QueryOptions) -> QueryOptions:
    """`options` as tasks take them: each rule names its facts in place of its sources."""
    given = [name for name in (*PAIR_RULES, *PERSON_RULES) if getattr(options, name) is not None]
    if options.user is not None:
        given.append("users")
    facts: dict[str, Any] = {
        name: Each([name, name + REVERSED] if name in PAIR_RULES else [name]) for name in given
    }
    return replace(options, user=None, threads=1, **facts)


def mentions(post: "Post", options: QueryOptions, chunks: "Mail", order: IdOrder) -> Iterator["Mail"]:
    directory, firsts = _Directory(chunks, order), count(_ADDRESSES, _ADDRESSES)
    reader = RuleReader(cast(People, directory), options)
    sources = [(name, each) for name in (*PAIR_RULES, *PERSON_RULES) for each in getattr(options, name) or ()]
    if options.user is not None:
        sources.append(("user", as_list(options.user)))
    held: list[Mention] = []
    for name, source in sources:
        width = RULE_WIDTHS.get(name, 1)
        if hasattr(source, "sparkSession"):
            yield _scan(post, source, name, width, lambda ids: directory.find(ids) >= 0, next(firsts))
        elif name in ("user", "users") and is_spelled_out(source):
            held += _mentions(NAMED_USERS, reader.read(as_list(source), 1, name))
        else:
            held += _mentions(name, reader.read(source, width, name))
    if held:
        yield post.send(held, next(firsts), tasks=sum(len(each.ids) for each in held) // SLICE + 1)


def _scan(post: "Post", frame: Any, name: str, width: int, is_person: IsPerson, first: int) -> "Mail":
    rule = Rule(flag(name), width, name == "groups", is_person)
    chosen: Sequence[int] = range(len(frame.columns))
    # Partitions might not agree on which columns hold the ids, so the first rows decide.
    if head := frame.limit(SAMPLE_ROWS).toArrow():
        chosen = choose_id_columns(head.column_names, head.columns, rule, f"the DataFrame of {rule.flag}")
    return post.scan(
        frame, partial(_read_partition, name, chosen, rule.example_header.split(",")), chosen, first
    )


def _read_partition(
    name: str, chosen: Sequence[int], header: list[str], address: int, batches: Iterator[pa.RecordBatch]
) -> Letters:
    for table in in_tables(batches):
        ids = table.select(chosen).rename_columns(header)
        columns = read_rule(ids, len(header), name, lambda ids: np.ones(len(ids), np.bool_))
        yield from ((address, mention) for mention in _mentions(name, columns))


def _mentions(name: str, columns: list[pa.ChunkedArray]) -> Iterator[Mention]:
    for start in range(0, len(columns[0]), SLICE):
        part = [decoded(joined(column[start : start + SLICE])) for column in columns]
        yield Mention(name, *part)
        if name in PAIR_RULES:
            yield Mention(name + REVERSED, *part[::-1])


class _Directory:
    """Asks the chunks who is in the graph, which is how a rule file's header and columns are told."""

    def __init__(self, chunks: "Mail", order: IdOrder) -> None:
        self._chunks, self._order = chunks, order
        self._known: dict[str | None, bool] = {None: False}

    def find(self, ids: pa.Array) -> NDArray[np.int64]:
        """As `People.find`, but with 0 for everyone who is found."""
        texts = as_text(ids).to_pylist()
        if new := list(set(texts) - self._known.keys()):
            found = self._chunks.map(partial(_find, text_array(new), self._order)).reports()
            self._known |= dict.fromkeys(new, False) | {new[at]: True for rows in found for at in rows}
        return np.array([self._known[text] for text in texts], np.int64) - 1


def _find(ids: pa.Array, order: IdOrder, _: int, chunks: Iterator[Chunk]) -> Letters:
    for chunk in chunks:
        yield DRIVER, np.flatnonzero(People(chunk.ids, order).find(ids) >= 0).tolist()
