"""What a file store can do, and `Location`: a path in some store."""

import os
import posixpath
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol, runtime_checkable
from urllib.parse import unquote

import pyarrow as pa

from mutuals.errors import MutualsError, UsageError
from mutuals.extras import require_extra

_LONGEST_REASON = 300


class Entry(NamedTuple):
    name: str
    is_folder: bool
    size: int | None  # None for a pipe or a device
    modified: float


class Store(Protocol):
    """Every failure is an `OSError`."""

    def entry(self, path: str) -> Entry | None: ...
    def children(self, path: str) -> list[Entry]: ...
    def open(self, path: str) -> pa.NativeFile: ...
    def create(self, path: str) -> Any: ...
    def delete(self, path: str) -> None: ...


@runtime_checkable
class RenamingStore(Store, Protocol):
    """A store with real folders, where a result can be staged."""

    def make_folder(self, path: str) -> None: ...
    def rename(self, source: str, target: str) -> None: ...
    def copy_access(self, source: str, target: str) -> None: ...
    def exchange(self, staged: str, target: str) -> bool:
        """Swap two folders in one step, or return False if this store cannot."""


@dataclass(frozen=True)
class Location:
    root: str  # "" for the local disk, else `s3://bucket` or `hdfs://host:port`
    path: str

    @classmethod
    def parse(cls, text: str) -> "Location":
        url = re.fullmatch(r"([A-Za-z][\w+.-]+)://([^/]*)(.*)", text, re.DOTALL)
        if not url:
            return cls("", os.path.expanduser(text))
        scheme, authority, path = url[1].lower(), url[2], url[3]
        if scheme == "file" and authority in ("", "localhost"):
            return cls("", unquote(path))
        scheme = {"s3a": "s3", "s3n": "s3"}.get(scheme, scheme)
        if scheme not in ("s3", "hdfs"):
            raise UsageError(f"cannot open this {scheme}:// address; give a path, file:///, s3:// or hdfs://")
        if "@" in authority or (scheme == "s3" and ":" in authority):
            variables = (
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY" if scheme == "s3" else "HADOOP_USER_NAME"
            )
            raise UsageError(f"an {scheme}:// address takes no credentials; set {variables}")
        return cls(f"{scheme}://{authority}", posixpath.normpath("/" + path.lstrip("/")))

    def __str__(self) -> str:
        return self.root + self.path

    def __truediv__(self, name: str) -> "Location":
        return Location(self.root, posixpath.join(self.path, name))

    @property
    def scheme(self) -> str:
        return self.root.partition(":")[0]

    @property
    def store(self) -> Store:
        return _connect(self.root)

    @property
    def name(self) -> str:
        return os.path.basename(self.path.rstrip("/"))

    @property
    def parent(self) -> "Location":
        return Location(self.root, os.path.dirname(self.path.rstrip("/") or self.path))

    def entry(self) -> Entry | None:
        return self.store.entry(self.path)

    def children(self) -> list[Entry]:
        return sorted(self.store.children(self.path), key=lambda entry: entry.name)

    def resolved(self) -> "Location":
        return self if self.root else Location("", os.path.realpath(self.path))

    def identity(self) -> Hashable:
        """Equal for two names of one existing file or folder."""
        if self.scheme == "hdfs":
            # A NameNode has many names, so the file's own marks stand in for the cluster's.
            return self.path, self.entry()
        if self.root:
            return self
        found = os.stat(self.path)
        return found.st_dev, found.st_ino


@contextmanager
def failing_as(kind: type[MutualsError], action: str) -> Iterator[None]:
    """Turn a store's failure into one line. A reader that went away is no failure."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise kind(f"{action}: {reason_of(error)[:_LONGEST_REASON]}") from error


def reason_of(error: Exception) -> str:
    number = getattr(error, "errno", None)
    return os.strerror(number) if number else str(error).strip().partition("\n")[0]


@cache
def _connect(root: str) -> Store:
    if root.startswith("s3:"):
        from mutuals.storage.s3 import S3Store

        return S3Store(root.removeprefix("s3://"))
    if root:
        require_extra("hdfs_native", "hdfs", "hdfs://")
        from mutuals.storage.hdfs import HdfsStore

        return HdfsStore(root)
    from mutuals.storage.local import LocalStore

    return LocalStore()
