"""A result appears whole or not at all: it is written under a hidden name, then renamed.

S3 cannot rename. There an object appears when its upload ends, and a folder counts once it has `_SUCCESS`.
"""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, cast

from mutuals.errors import OutputError
from mutuals.storage.stores import Location, RenamingStore, failing_as
from mutuals.write.destination import STAGING_SUFFIX, Destination, check_destination
from mutuals.write.part import Part

__all__ = ["Destination", "Publication", "Staging", "check_destination", "publish"]

_ABANDONED_AFTER_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Staging:
    """Where the parts of a result folder gather. Pickle it to write parts from other processes."""

    folder: Location
    name: str

    def parts(self) -> list[str]:
        """The names of the finished parts."""
        with failing_as(OutputError, f"cannot write {self.name}"):
            children = self.folder.children() if self.folder.entry() else []
        return [child.name for child in children if child.name.startswith("part-r-")]

    @contextmanager
    def write_part(self, number: int, suffix: str = "") -> Iterator[BinaryIO]:
        """Write `part-r-NNNNN`. It appears only if the block ends well, so a task can be retried."""
        file = _File(self.folder / _part_name(number, suffix), self.name, replaces=False)
        with _all_or_nothing(file):
            yield file.open_part()


class Publication:
    """An open result. This base is a stream, which cannot take anything back."""

    is_folder = False

    def __init__(self, name: str) -> None:
        self.name = name
        self._part: Part | None = None

    @property
    def staging(self) -> Staging:
        raise OutputError(f"{self.name} is not a folder; give -o DIR/")

    def open_part(self, suffix: str = "") -> BinaryIO:
        """The one file, or a folder's next `part-r-NNNNN` with `suffix`, which ends the part before it."""
        return cast(BinaryIO, self._part)

    def begin(self) -> None: ...

    def commit(self) -> None:
        if self._part:
            self._part.finish()

    def discard(self) -> None:
        if self._part:
            self._part.abandon()


class _Stream(Publication):
    def __init__(self, location: Location | None, name: str) -> None:
        super().__init__(name)
        self._location = location

    def begin(self) -> None:
        if self._location:
            self._part = Part(open(self._location.path, "ab"), self.name)  # noqa: SIM115
        else:
            sys.stdout.flush()
            self._part = Part(sys.stdout.buffer, self.name, borrowed=True)


class _File(Publication):
    def __init__(self, target: Location, name: str, *, replaces: bool) -> None:
        super().__init__(name)
        self._target = target
        self._replaces = replaces
        self._staged = _staging_place(target.parent, target)

    def begin(self) -> None:
        self._part = Part(self._target.store.create(self._staged.path), self.name)
        if self._replaces and isinstance(store := self._target.store, RenamingStore):
            store.copy_access(self._target.path, self._staged.path)

    def commit(self) -> None:
        super().commit()
        if isinstance(store := self._target.store, RenamingStore):
            store.rename(self._staged.path, self._target.path)

    def discard(self) -> None:
        super().discard()
        if self._staged != self._target:
            _remove(self._staged)


class _Folder(Publication):
    is_folder = True

    def __init__(self, target: Location, destination: Destination) -> None:
        super().__init__(destination.name)
        self._target = target
        self._replaces = destination.holds_result
        # An empty folder is filled where it stands: it may be a mount point, or all that the user owns.
        self._in_place = destination.exists and not self._replaces
        self._staged = _staging_place(target if self._in_place else target.parent, target)
        self._count = 0

    @property
    def staging(self) -> Staging:
        return Staging(self._staged, self.name)

    def begin(self) -> None:
        if isinstance(store := self._target.store, RenamingStore):
            store.make_folder(self._staged.path)
            if self._replaces:
                store.copy_access(self._target.path, self._staged.path)

    def open_part(self, suffix: str = "") -> BinaryIO:
        self._start(_part_name(self._count, suffix))
        self._count += 1
        return super().open_part()

    def _start(self, file_name: str) -> None:
        super().commit()
        with failing_as(OutputError, f"cannot write {self.name}"):
            self._part = Part(self._staged.store.create((self._staged / file_name).path), self.name)

    def commit(self) -> None:
        self._start("_SUCCESS")
        super().commit()
        if not isinstance(store := self._target.store, RenamingStore):
            return
        names = [child.name for child in self._staged.children()]
        for name in filter(_is_staging, names):  # left by a task that was killed and retried
            store.delete((self._staged / name).path)
        if self._replaces:
            # The folder may have gained other files while the job ran.
            check_destination(str(self._target), inputs=(), overwrite=True)
            store.exchange(self._staged.path, self._target.path)
        elif self._in_place:
            check_destination(str(self._target), inputs=(), overwrite=False)
            for name in [*(name for name in names if name.startswith("part-")), "_SUCCESS"]:
                store.rename((self._staged / name).path, (self._target / name).path)
        else:
            store.rename(self._staged.path, self._target.path)
        _remove(self._staged)

    def discard(self) -> None:
        super().discard()
        if self._staged != self._target:
            _remove(self._staged)
        elif self._staged.entry():
            names = [child.name for child in self._staged.children()]
            for name in names if "_SUCCESS" not in names else ():
                if name.startswith("part-r-"):
                    _remove(self._staged / name)


@contextmanager
def publish(
    destination: str | None, *, inputs: Sequence[str], overwrite: bool, folder: bool = False
) -> Iterator[Publication]:
    """Open a result (see `check_destination`), and publish it if the block ends well."""
    checked = check_destination(destination, inputs=inputs, overwrite=overwrite, folder=folder)
    target = checked.location
    publication: Publication
    if target is None or checked.kind == "stream":
        publication = _Stream(target, checked.name)
    else:
        with failing_as(OutputError, f"cannot write {checked.name}"):
            _prepare(target, checked)
        if checked.is_folder:
            publication = _Folder(target, checked)
        else:
            publication = _File(target, checked.name, replaces=checked.exists)
    with _all_or_nothing(publication):
        yield publication


@contextmanager
def _all_or_nothing(publication: Publication) -> Iterator[None]:
    action = f"cannot write {publication.name}"
    try:
        with failing_as(OutputError, action):
            publication.begin()
        yield
        with failing_as(OutputError, action):
            publication.commit()
    except BaseException:
        with suppress(OSError):
            publication.discard()
        raise


def _prepare(target: Location, destination: Destination) -> None:
    """Make the folders above `target`, and clear away what killed runs left for it long ago."""
    if not isinstance(store := target.store, RenamingStore):
        return
    store.make_folder(target.parent.path)
    for folder in [target.parent] + [target] * (destination.is_folder and destination.exists):
        with suppress(OSError):  # a folder may be open to writing and closed to listing
            for child in folder.children():
                ours = child.name.startswith(_staging_prefix(target)) and _is_staging(child.name)
                if ours and time.time() - child.modified > _ABANDONED_AFTER_SECONDS:
                    _remove(folder / child.name)


def _staging_place(folder: Location, target: Location) -> Location:
    if not isinstance(target.store, RenamingStore):
        return target
    return folder / f"{_staging_prefix(target)}{os.urandom(6).hex()}{STAGING_SUFFIX}"


def _staging_prefix(target: Location) -> str:
    return f".{target.name[:48]}."  # short enough for any file system's limit on names


def _is_staging(name: str) -> bool:
    return name.endswith(STAGING_SUFFIX)


def _part_name(number: int, suffix: str) -> str:
    return f"part-r-{number:05d}{suffix}"


def _remove(location: Location) -> None:
    with suppress(OSError):
        location.store.delete(location.path)
