"""What a job reads, and so must not write over."""

import os
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from mutuals.errors import MutualsError, UsageError
from mutuals.storage.address import Address, is_database_url
from mutuals.storage.locations import expand, find_files, is_hidden
from mutuals.storage.stores import Entry, Location


class DatabaseInput(NamedTuple):
    """What a job reads from a database: `--table`, and `--query` with every `sql:` rule."""

    url: str
    table: str | None = None
    queries: Sequence[str] = ()


Inputs = Sequence[str | DatabaseInput]


def refuse_input(name: str, target: Location, entry: Entry | None, inputs: Inputs) -> None:
    """Refuse a `target` that is an input under any name, holds one, or lies in an input folder."""
    replaced = {target.identity()} if entry else set()
    if entry and entry.is_folder:
        replaced |= _identities(target / child.name for child in target.children())
    if "-" in inputs and _standard_input() in replaced:
        raise UsageError(f"-o {name} would replace the file on standard input; choose another name")
    enclosing = _identities(_folders_that_show(target))
    for text in _paths(inputs):
        given = Location.parse(text)
        if given.scheme != target.scheme:
            continue
        read = _identities(match for match, _ in expand(given))
        if read & enclosing:
            raise UsageError(f"-o {name} is inside the input {given}; choose a place outside it")
        if replaced:
            with suppress(MutualsError):  # an input that cannot be read is the reader's to report
                read |= _identities(file.location for file in find_files([text]) if file.location)
        if read & replaced:
            raise UsageError(f"-o {name} would replace the input {given}; choose another name")


def _paths(inputs: Inputs) -> Iterable[str]:
    """The inputs that are files or folders, a SQLite database's file included."""
    for each in inputs:
        text = each.url if isinstance(each, DatabaseInput) else os.fspath(each)
        if is_database_url(text):
            if (address := Address.parse(text)).is_sqlite:
                yield address.name
        elif text != "-":
            yield text


def _folders_that_show(location: Location) -> Iterable[Location]:
    """The folders above `location` whose next reader would meet it."""
    while not is_hidden(location.name) and location.parent != location:
        location = location.parent
        yield location


def _standard_input() -> Hashable:
    with suppress(OSError):
        found = os.fstat(0)
        return found.st_dev, found.st_ino
    return None


def _identities(locations: Iterable[Location]) -> set[Hashable]:
    return {location.identity() for location in locations if location.entry()}
