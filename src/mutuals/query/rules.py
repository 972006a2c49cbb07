"""Rules, read from their sources and matched to a graph's people."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mutuals.arrays import to_arrow
from mutuals.declare import flag
from mutuals.errors import InputError, UsageError
from mutuals.graph.build import build_rows
from mutuals.graph.ids import text_array
from mutuals.graph.people import People, number_people
from mutuals.kernels.rows import NO_FLAGS, NO_ROWS, Indices, Rows
from mutuals.notices import counted, log
from mutuals.query.options import RULES, QueryOptions
from mutuals.read.options import rule_query
from mutuals.read.rules import read_rule
from mutuals.storage.database import Database

Flags = NDArray[np.bool_]
Columns = list[pa.ChunkedArray]


class Choices(NamedTuple):
    """What people have added to a rule through the service, and what they have taken out of it."""

    made: Columns
    undone: Columns


@dataclass(frozen=True)
class Rules:
    """Rules by index, as `Plan` takes them: empty arrays mean that a rule was not given."""

    excluded: Rows = NO_ROWS
    # The excluded and the dismissed.
    barred: Rows = NO_ROWS
    groups: Rows = NO_ROWS
    eligible: Flags = field(default_factory=NO_FLAGS.view)
    removed: Flags = field(default_factory=NO_FLAGS.view)
    private: Flags = field(default_factory=NO_FLAGS.view)
    max_degree: int | None = None


NO_RULES = Rules()
_rules_of = attrgetter(*RULES)


class RuleReader:
    def __init__(
        self,
        people: People,
        options: QueryOptions,
        database: Database | None = None,
        choices: Mapping[str, Choices] | None = None,
    ) -> None:
        self._people, self._options, self._database = people, options, database
        self.choices = choices or {}
        self._already_named: dict[str, Indices] = {}

    def rules(self, *, dismissed_both_ways: bool = False) -> Rules:
        if not self.choices and all(rule is None for rule in _rules_of(self._options)):
            return NO_RULES
        exclude, dismissed = self.named("exclude", 2), self.named("dismissed", 2)
        barred = excluded = self._rows(exclude, both_ways=True)
        if dismissed.size:
            reversed_too = [dismissed[::-1]] if dismissed_both_ways else []
            barred = self._rows(np.hstack([exclude, exclude[::-1], dismissed, *reversed_too]))
        hidden, only = self.flags("hide"), self.flags("only")
        eligible = only & ~hidden if only.size and hidden.size else only if only.size else ~hidden
        return Rules(
            excluded=excluded,
            barred=barred,
            groups=self._groups(),
            eligible=eligible,
            removed=self.flags("remove"),
            private=self.flags("private"),
            max_degree=self._options.max_degree,
        )

    def users(self, removed: Flags) -> Indices | None:
        """Whom the job is for, in id order. None is everyone."""
        options = self._options
        if options.user is None and options.users is None:
            return None
        # A file or table may list people who have no friends yet. An id spelled out is expected to exist.
        chosen = [] if options.user is None else [self.find(as_list(options.user), "user", removed)]
        for source in options.users or ():
            if is_spelled_out(source):
                chosen.append(self.find(as_list(source), "users", removed))
            else:
                chosen.append(self._known("users", self.read(source, 1, "users")).ravel())
        users = np.concatenate(chosen)
        users = np.unique(users) if len(users) > 1 else users
        return users[~removed[users]] if removed.size else users

    def find(self, ids: list[Any], name: str, removed: Flags) -> Indices:
        """The indices of people who must all be in the graph."""
        if len(ids) == 1 and type(ids[0]) in (int, str) and not removed.size:
            # One id, just as the graph has it, needs no cleaning and no table.
            person = self._people.index_of(ids[0])
            if person >= 0:
                return np.array([person], np.uint32)
        (column,) = self.read(ids, 1, name)
        found = self._people.find(column)
        absent = (found < 0) | (removed[found] if removed.size else False)
        if absent.any():
            first = int(absent.argmax())
            taken_out = "is taken out by --remove" + (", or forgotten in --state" if self.choices else "")
            cause = "is not in the graph; check the id" if found[first] < 0 else taken_out
            raise InputError(f"the user {str(column[first].as_py())!r} {cause}")
        return found.astype(np.uint32)

    def flags(self, name: str) -> Flags:
        named = self.named(name, 1)
        if getattr(self._options, name) is None and not named.size:
            return NO_FLAGS
        flags = np.zeros(len(self._people), np.bool_)
        flags[named] = True
        return flags

    def read(self, source: Any, width: Any, name: str) -> list[pa.ChunkedArray]:
        if name != "user" and self._is_list_of_sources(source):
            raise UsageError(
                f"{name}= takes a list as ids, not as files or queries; pass mutuals.Each([...])"
            )
        if self._is_id_in_place_of_file(source):
            remedy = "use --user ID" if name == "users" else "put the id in a file"
            raise UsageError(
                f"{flag(name)} takes a file, but {source!r} is a person; {remedy}, or in Python a list"
            )
        columns = read_rule(source, width, name, lambda ids: self._people.find(ids) >= 0, self._database)
        if isinstance(source, Iterator | pa.RecordBatchReader) and not len(columns[0]):
            log.warning(f"{name}= is an iterator that gave no rows; to use its rows twice, pass a list")
        return columns

    def _is_id_in_place_of_file(self, source: Any) -> bool:
        could_be_id = isinstance(source, str) and source != "-" and not _names_a_source(source)
        return could_be_id and self._people.find(text_array([source]))[0] >= 0

    def _is_list_of_sources(self, source: Any) -> bool:
        """Read as ids, `["a.csv", "b.csv"]` would be a rule that holds back nobody."""
        return (
            isinstance(source, list | tuple)
            and len(source) > 0
            and all(map(_names_a_source, source))
            and self._people.find(text_array(map(str, source))).max() < 0
        )

    def named(self, name: str, width: int) -> Indices:
        """The people or pairs under a rule, as one line of indices a column. Its sources are read once."""
        if name not in self._already_named:
            self._already_named[name] = self._read_named(name, width)
        return self._already_named[name]

    def _read_named(self, name: str, width: int) -> Indices:
        sources = getattr(self._options, name) or ()
        found = [self._known(name, self.read(source, width, name)) for source in sources]
        named = np.hstack([np.empty((width, 0), np.uint32), *found])
        if name not in self.choices:
            return named
        made, undone = (
            _in_graph(np.stack([self._people.find(ids) for ids in columns])) for columns in self.choices[name]
        )
        shape = [len(self._people)] * width
        is_undone = np.isin(*(np.ravel_multi_index(tuple(rows), shape) for rows in (named, undone)))
        if is_undone.any():
            rows = counted(int(is_undone.sum()), "row")
            log.warning(f"{flag(name)}: {rows} undone by --state; if the rule is newer, give --export-time")
        return np.hstack([named[:, ~is_undone], made])

    def _known(self, name: str, columns: list[pa.ChunkedArray]) -> Indices:
        """The rows whose people are all in the graph, as one line of indices a column."""
        return _in_graph(self._find_columns(name, columns))

    def _find_columns(self, name: str, columns: list[pa.ChunkedArray]) -> NDArray[np.int64]:
        return find_reporting_unknown(self._people, columns, flag(name))

    def _note_ungrouped(self, count: int) -> None:
        note_ungrouped(count)

    def _rows(self, pairs: Indices, *, both_ways: bool = False) -> Rows:
        if not pairs.size:
            return NO_ROWS
        source, target = np.ascontiguousarray(pairs)
        return build_rows(
            len(self._people), source, target, both_ways=both_ways, threads=self._options.threads
        )

    def _groups(self) -> Rows:
        if self._options.groups is None:
            return NO_ROWS
        members, names = zip(
            *(self.read(source, 2, "groups") for source in self._options.groups), strict=True
        )
        found = np.concatenate([self._find_columns("groups", [column])[0] for column in members])
        people, known = len(self._people), found >= 0
        self._note_ungrouped(int(np.count_nonzero(np.bincount(found[known], minlength=people) == 0)))
        if not known.any():
            return NO_ROWS._replace(start=np.zeros(people, np.int64), length=np.zeros(people, np.uint32))
        groups, numbers = number_people(list(names), "text")
        # Groups are numbered after the people, so that no membership looks like a self-link.
        group = np.concatenate(numbers)[known] + np.uint32(people)
        return build_rows(people + len(groups), found[known].astype(np.uint32), group)


def find_reporting_unknown(people: People, columns: list[pa.ChunkedArray], label: str) -> NDArray[np.int64]:
    """Each column's indices, with -1 for the ids that a notice reports as not in the graph."""
    found = np.stack([people.find(column) for column in columns])
    if (found < 0).any():
        unknown, _ = number_people(unknown_ids(columns, found), people.order)
        warn_of_unknown(label, len(unknown), unknown.text_of(0))
    return found


def warn_of_unknown(label: str, count: int, example: str) -> None:
    log.warning(f"{label}: {counted(count, 'id')} not in the graph, such as {example!r}")


def note_ungrouped(count: int) -> None:
    if count:
        log.info(f"--groups: {counted(count, 'person', 'people')} in no group, and so in no suggestion")


def unknown_ids(columns: Columns, found: NDArray[np.int64]) -> Columns:
    """Column by column, the ids that were not found."""
    lines = zip(columns, found < 0, strict=True)
    return [column.take(to_arrow(np.flatnonzero(missed))) for column, missed in lines if missed.any()]


def _in_graph(found: NDArray[np.int64]) -> Indices:
    return found[:, (found >= 0).all(axis=0)].astype(np.uint32)


def _names_a_source(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and (rule_query(value) is not None or os.path.exists(value))


def is_spelled_out(users: Any) -> bool:
    return isinstance(users, (list, tuple, set, frozenset, range, Integral, UUID))


def as_list(ids: Any) -> list[Any]:
    return list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids]
