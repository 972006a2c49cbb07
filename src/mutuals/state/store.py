"""Writing the state."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path

from mutuals.errors import MutualsError, OutputError
from mutuals.graph.ids import text_array
from mutuals.notices import log
from mutuals.state.changes import Change
from mutuals.state.schema import FILE, check, create, reporting
from mutuals.state.spelling import respelled

# How long erasing waits for a batch job that is reading the state. Other changes wait as long.
READER_SECONDS = 5
# The first with `ON CONFLICT DO UPDATE`. Python 3.11 can be built on older ones.
_OLDEST_SQLITE = (3, 24)
# macOS syncs the drive's own cache only under `fullfsync`. `temp_store` keeps VACUUM's copy off other disks.
_SETTINGS = (
    "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY"
)
# Everyone whom a saved link, rule or tombstone names.
_IDS = (
    ("id", "people"),
    ("a", "choices"),
    ("b", "choices"),
    ("a", "cuts"),
    ("b", "cuts"),
    ("id", "forgotten"),
)


class Store:
    """The one writer of a state folder. Any thread may use it, one at a time."""

    def __init__(self, folder: Path, links: str) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise MutualsError(
                f"--state needs a Python with SQLite 3.24 or later, not {sqlite3.sqlite_version}"
            )
        with reporting(OutputError, f"open the state in {folder}"), ExitStack() as opened:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            _lock(opened.enter_context(closing(_connect(folder / "lock", 0))), folder)
            self._file, is_new = folder / FILE, not (folder / FILE).exists()
            self._database = opened.enter_context(closing(_connect(self._file, READER_SECONDS)))
            self._identity = self._file.stat()
            self._database.executescript(_SETTINGS)
            if is_new:
                create(self._database)
                log.info("%s", f"--state: {folder} is new, and holds no changes yet")
            check(self._database, folder, links)
            # A copy made by `VACUUM INTO` has lost this mode, without which a reader would hold up changes.
            self._database.execute("PRAGMA journal_mode = WAL")
            # This also refuses a state that can be read but not written.
            self._database.execute("UPDATE graph SET directed = ?", [links == "follows"])
            self._forgotten = {person for (person,) in self._database.execute("SELECT id FROM forgotten")}
            self._other_spellings: dict[str, list[str]] = {}
            self.erase()
            self.close = opened.pop_all().close

    def match_uuids(self) -> None:
        """Let a change that takes something back reach a UUID however the state has spelled it."""
        columns = (f"SELECT {column} FROM {table}" for column, table in _IDS)
        with reporting(OutputError, "read the state"):
            stored = [str(person) for (person,) in self._database.execute(" UNION ".join(columns))]
        for person, usual in zip(stored, respelled(text_array(stored)).to_pylist(), strict=True):
            if person != usual:
                self._other_spellings.setdefault(usual, []).append(person)
            if person in self._forgotten:
                self._forgotten.add(usual)

    def record(self, changes: Iterable[Change], at: float) -> list[Change]:
        """Make all of `changes` durable, or none. Those that name someone forgotten are left out."""
        recorded: list[Change] = []
        leaving: set[str] = set()
        with reporting(OutputError, "save the changes"), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            for change in changes:
                if any(person in self._forgotten or person in leaving for person in (change.a, change.b)):
                    continue
                recorded.append(change)
                if change.op.subject == "forget":
                    leaving.update(self._spellings(change.a))
                elif change.op.made:
                    self._write(change, at)
                else:
                    for a, b in product(self._spellings(change.a), self._spellings(change.b)):
                        self._write(change._replace(a=a, b=b), at)
            if leaving:
                self._forget(leaving)
            # SQLite would go on writing to a file that no restart can find.
            if not (self._file.exists() and os.path.samestat(self._file.stat(), self._identity)):
                raise OSError(f"{self._file} was deleted or replaced while the server ran")
        self._forgotten |= leaving
        return recorded

    def erase(self) -> None:
        """Leave no byte of what `forget` deleted, in the file or in its log."""
        run = self._database.execute
        with reporting(OutputError, "erase a forgotten person"):
            if not run("SELECT 1 FROM forgotten WHERE NOT erased").fetchone():
                return
            # `secure_delete` misses the copies that splitting a page has left in its unused part.
            run("VACUUM")
            if run("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise OutputError("cannot erase a forgotten person while another program reads the state")
            run("UPDATE forgotten SET erased = 1 WHERE NOT erased")

    def _spellings(self, person: str) -> list[str]:
        return [person, *self._other_spellings.get(person, ())]

    def _write(self, change: Change, at: float) -> None:
        run, op = self._database.execute, change.op
        if op.subject == "link" and op.made:
            # Though the clock is set back, nobody may seem older than their links.
            run(
                "INSERT INTO people VALUES (?, ?), (?, ?) "
                "ON CONFLICT (id) DO UPDATE SET at = max(at, excluded.at)",
                (change.a, at, change.b, at),
            )
        for a, b in change.directions():
            if op.subject != "link":
                run("REPLACE INTO choices VALUES (?, ?, ?, ?, ?)", (op.subject, a, b, op.made, at))
            elif op.made:
                run(
                    "INSERT INTO links VALUES (?, ?, ?, ?, ?) ON CONFLICT (a, b, weight) "
                    "DO UPDATE SET time = max(time, excluded.time), at = excluded.at",
                    (a, b, change.weight, change.time, at),
                )
            else:
                run("DELETE FROM links WHERE a = ? AND b = ?", (a, b))
                run("REPLACE INTO cuts VALUES (?, ?, ?)", (a, b, at))

    def _forget(self, people: set[str]) -> None:
        self._database.executemany("INSERT INTO forgotten VALUES (?, 0)", zip(people))
        gone = "IN (SELECT id FROM forgotten)"
        self._database.execute(f"DELETE FROM people WHERE id {gone}")
        for table in ("links", "cuts", "choices"):
            self._database.execute(f"DELETE FROM {table} WHERE a {gone} OR b {gone}")


def _connect(path: Path, patience: float) -> sqlite3.Connection:
    # Closing a file drops this process's locks on it, so one that exists is not opened to be touched.
    if not path.exists():
        path.touch(0o600)
    # Some builds of SQLite take a relative path that begins with `file:` for a URI.
    return sqlite3.connect(path.absolute(), timeout=patience, isolation_level=None, check_same_thread=False)


def _lock(lock: sqlite3.Connection, folder: Path) -> None:
    """SQLite's file lock is portable, and ends with the process that holds it."""
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise MutualsError(f"another server is using {folder}; stop it, or choose another --state") from None
