"""What `-o` names, and whether a result may go there."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from mutuals.errors import OutputError, UsageError
from mutuals.storage.stores import Location, failing_as
from mutuals.write.inputs import Inputs, refuse_input
from mutuals.write.staging import is_staging

# Hadoop's checksum files included, so that a result of the job that we replace counts as one.
_RESULT_FILE = re.compile(r"\.?(part-r-\d{5,}(\.\w+)*|_SUCCESS(\.crc)?)")
_DESCRIPTOR = re.compile(r"/dev/(stderr|fd/\d+)|/proc/\w+/fd/\d+")


@dataclass(frozen=True)
class Destination:
    name: str
    kind: Literal["stream", "file", "folder"]
    location: Location | None  # None for standard output
    exists: bool = False
    holds_result: bool = False

    @property
    def is_folder(self) -> bool:
        return self.kind == "folder"

    @property
    def is_empty_folder(self) -> bool:
        """It is filled where it stands, as it may be a mount point, or all that the user owns."""
        return self.is_folder and self.exists and not self.holds_result


def check_destination(
    destination: str | None, *, inputs: Inputs, overwrite: bool, folder: bool = False
) -> Destination:
    """Refuse a destination that cannot or must not be written, changing nothing.

    It is a folder if it ends in a slash, if it is one already, or if `folder` asks for one.
    """
    if destination == "":
        raise UsageError("-o is empty; name a file or a folder")
    if destination is None or destination in ("-", "/dev/stdout"):
        if folder:
            raise UsageError("--parts needs a folder; add -o DIR/")
        return Destination("standard output", "stream", None)
    given = Location.parse(destination)
    name = str(given)
    folder = folder or destination.endswith(("/", os.sep))
    with failing_as(OutputError, f"cannot write {name}"):
        location = given.resolved()
        entry = given.entry() or location.entry()
        if entry and not entry.is_folder:
            if folder:
                raise OutputError(f"{name} is a file, not a folder; choose another name for -o")
            if entry.size is None:
                return Destination(name, "stream", given, exists=True)
        refuse_input(name, location, entry, inputs)
        if _DESCRIPTOR.fullmatch(name):
            return Destination(name, "stream", given, exists=True)
        folder = folder or bool(entry and entry.is_folder)
        holds_result = bool(entry and folder and _holds_result(name, location, overwrite))
        checked = Destination(name, "folder" if folder else "file", location, bool(entry), holds_result)
        if not location.root:
            _check_local_access(checked, location.path)
        elif not entry:
            with suppress(OSError):  # a policy may allow one prefix of a bucket and nothing above it
                if not Location(location.root, "/").entry():
                    raise OutputError(f"cannot write {name}: there is no bucket {location.root}")
        return checked


def _holds_result(name: str, location: Location, overwrite: bool) -> bool:
    children = [child for child in location.children() if not is_staging(child.name)]
    if not children:
        return False
    if location.scheme == "s3":
        raise OutputError(
            f"{name} is not empty, and S3 cannot replace a folder in one step; choose a new one"
        )
    for child in children:
        if child.is_folder or not _RESULT_FILE.fullmatch(child.name):
            raise OutputError(
                f"{name} holds {child.name!r}, which is no part of a result; choose another folder"
            )
    if not overwrite:
        raise OutputError(f"{name} holds an earlier result; add --overwrite to replace it")
    return True


def _check_local_access(destination: Destination, path: str) -> None:
    name, parent = destination.name, os.path.dirname(path)
    if destination.is_folder:
        while not os.path.lexists(parent):
            parent = os.path.dirname(parent)
    if not os.path.isdir(parent):
        raise OutputError(f"cannot write {name}: there is no folder {parent}")
    if destination.holds_result and (os.path.ismount(path) or os.path.samefile(path, ".")):
        raise OutputError(
            f"{name} is a mount point or the current folder, so cannot be replaced; name one inside it"
        )
    changed = [path] if destination.exists else []
    if not destination.is_empty_folder:
        changed.append(parent)
    for needed in changed:
        if not os.access(needed, os.W_OK):
            raise OutputError(f"cannot write {name}: {needed} is read-only")
