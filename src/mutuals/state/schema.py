"""The state's file. It holds the outcome for each link and choice, so repeats do not make it grow."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mutuals.errors import InputError, MutualsError, UsageError

FILE = "state.sqlite"
VERSION = 1
APPLICATION_ID = int.from_bytes(b"mutu")

# `at` is when a change was acknowledged, in seconds since 1970. A change both ways is two rows.
TABLES = """
CREATE TABLE graph (directed INTEGER NOT NULL);
CREATE TABLE people (id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE links (
    a TEXT, b TEXT, weight REAL, time REAL NOT NULL, at REAL NOT NULL, PRIMARY KEY (a, b, weight)
) WITHOUT ROWID;
CREATE TABLE cuts (a TEXT, b TEXT, at REAL NOT NULL, PRIMARY KEY (a, b)) WITHOUT ROWID;
CREATE TABLE choices (
    rule TEXT, a TEXT, b TEXT, made INTEGER NOT NULL, at REAL NOT NULL, PRIMARY KEY (rule, a, b)
) WITHOUT ROWID;
CREATE TABLE forgotten (id TEXT PRIMARY KEY, erased INTEGER NOT NULL) WITHOUT ROWID;
"""


def folder_of(given: str | os.PathLike[str]) -> Path:
    if not (written := os.fspath(given)) or "://" in written:
        raise UsageError(f"--state takes a folder on this machine, not {written!r}")
    return Path(os.path.expanduser(written))


def create(database: sqlite3.Connection) -> None:
    database.executescript(
        f"BEGIN; {TABLES} INSERT INTO graph VALUES (0);"
        f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; COMMIT;"
    )


def check(database: sqlite3.Connection, folder: Path, links: str) -> None:
    def answer(query: str) -> object:
        return next(database.execute(query), [None])[0]

    if answer("PRAGMA application_id") != APPLICATION_ID:
        raise damaged(folder)
    if (version := answer("PRAGMA user_version")) != VERSION:
        raise InputError(f"{folder} holds a state of version {version}, not {VERSION}; upgrade mutuals")
    # A query alone may take a broken page for one with fewer rows.
    if answer("PRAGMA integrity_check(1)") != "ok":
        raise damaged(folder)
    directed = answer("SELECT directed FROM graph")
    has_links = answer("SELECT 1 FROM links UNION ALL SELECT 1 FROM cuts LIMIT 1")
    if has_links and directed != (links == "follows"):
        held, remedy = ("follows", "add") if directed else ("friendships", "leave out")
        raise UsageError(f"the state in {folder} holds {held}; {remedy} --links follows")


def damaged(folder: Path) -> InputError:
    return InputError(
        f"{folder / FILE} is damaged, or was not written by mutuals serve; "
        "restore the whole folder, or choose another --state"
    )


@contextmanager
def reporting(error: type[MutualsError], action: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        # SQLite's own message quotes the damage, and Python cannot decode it.
        raise error(f"cannot {action}: malformed database schema") from None
    except (sqlite3.Error, OSError) as cause:
        reason = getattr(cause, "strerror", None) or str(cause).partition("\n")[0]
        raise error(f"cannot {action}: {reason}") from None
