"""A result appears whole or not at all: it is written under a hidden name, then renamed.

S3 cannot rename. There an object appears when its upload ends, and a folder counts once it has `_SUCCESS`.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO, cast

from mutuals.errors import OutputError
from mutuals.storage.stores import Location, RenamingStore, failing_as
from mutuals.write.destination import Destination, check_destination
from mutuals.write.inputs import Inputs
from mutuals.write.part import Part
from mutuals.write.staging import (
    is_staging,
    remove,
    remove_abandoned,
    replace_folder,
    restore_folder,
    staging_place,
)

__all__ = ["Publication", "Staging", "check_destination", "publish"]

_PART_PREFIX = "part-r-"


@dataclass(frozen=True)
class Staging:
    """Where the parts of a result folder gather. Pickle it to write parts from other processes."""

    folder: Location
    name: str

    def parts(self) -> list[str]:
        """The names of the finished parts."""
        with failing_as(OutputError, f"cannot write {self.name}"):
            children = self.folder.children() if self.folder.entry() else []
        return [child.name for child in children if child.name.startswith(_PART_PREFIX)]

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
        self._staged = staging_place(target.parent, target)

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
            remove(self._staged)


class _Folder(Publication):
    is_folder = True

    def __init__(self, target: Location, destination: Destination) -> None:
        super().__init__(destination.name)
        self._target = target
        self._replaces = destination.holds_result
        self._in_place = destination.is_empty_folder
        self._staged = staging_place(target if self._in_place else target.parent, target)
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
        for child in self._staged.children():
            if is_staging(child.name):  # left by a task that was killed and retried
                store.delete((self._staged / child.name).path)
        if self._replaces or self._in_place:
            # The folder may have gained other files while the job ran.
            check_destination(str(self._target), inputs=(), overwrite=self._replaces)
        if self._replaces:
            replace_folder(store, self._staged, self._target)
        elif self._in_place:
            for name in [*self.staging.parts(), "_SUCCESS"]:
                store.rename((self._staged / name).path, (self._target / name).path)
            remove(self._staged)
        else:
            store.rename(self._staged.path, self._target.path)

    def discard(self) -> None:
        super().discard()
        if self._staged != self._target:
            remove(self._staged)
        elif not (self._target / "_SUCCESS").entry():
            for name in self.staging.parts():
                remove(self._target / name)


@contextmanager
def publish(
    destination: str | None, *, inputs: Inputs, overwrite: bool, folder: bool = False
) -> Iterator[Publication]:
    """Open a result (see `check_destination`), and publish it if the block ends well."""
    check = partial(check_destination, destination, inputs=inputs, overwrite=overwrite, folder=folder)
    checked = check()
    target = checked.location
    publication: Publication
    if target is None or checked.kind == "stream":
        publication = _Stream(target, checked.name)
    else:
        with failing_as(OutputError, f"cannot write {checked.name}"):
            if overwrite and not checked.exists and restore_folder(target):
                checked = check()
            if isinstance(store := target.store, RenamingStore):
                store.make_folder(target.parent.path)
                remove_abandoned(target.parent, target)
                if checked.is_folder and checked.exists:
                    remove_abandoned(target, target)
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
        with suppress(OSError, OutputError):
            publication.discard()
        raise


def _part_name(number: int, suffix: str) -> str:
    return f"{_PART_PREFIX}{number:05d}{suffix}"
