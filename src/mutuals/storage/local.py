"""The local disk."""

import ctypes
import os
import shutil
import stat
import sys
from contextlib import suppress
from typing import Any

import pyarrow as pa

from mutuals.storage.stores import Entry

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_ACLS = ("system.posix_acl_access", "system.posix_acl_default") if sys.platform == "linux" else ()


class Pipe(pa.PythonFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        return False


class LocalStore:
    def entry(self, path: str) -> Entry | None:
        try:
            found = os.stat(path or ".")
        except (FileNotFoundError, NotADirectoryError):
            return None
        size = found.st_size if stat.S_ISREG(found.st_mode) else None
        return Entry(os.path.basename(path), stat.S_ISDIR(found.st_mode), size, found.st_mtime)

    def children(self, path: str) -> list[Entry]:
        # A broken link stays in the list, so that reading it fails aloud.
        names = os.listdir(path or ".")
        return [self.entry(os.path.join(path, name)) or Entry(name, False, 0, 0) for name in names]

    def open(self, path: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(path)) if os.path.isfile(path) else Pipe(open(path, "rb"), mode="r")

    def create(self, path: str) -> Any:
        return open(path, "wb")

    def delete(self, path: str) -> None:
        if os.path.isdir(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)

    def make_folder(self, path: str) -> None:
        os.makedirs(path, exist_ok=True)

    def rename(self, source: str, target: str) -> None:
        os.replace(source, target)

    def exchange(self, staged: str, target: str) -> bool:
        swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
        paths = _AT_FDCWD, os.fsencode(staged), _AT_FDCWD, os.fsencode(target)
        return swap is not None and swap(*paths, _RENAME_EXCHANGE) == 0

    def copy_access(self, source: str, target: str) -> None:
        found = os.stat(source)
        # Only root may give a file away, but anyone may choose among their own groups.
        for owner in (-1, found.st_uid) if hasattr(os, "chown") else ():
            with suppress(OSError):
                os.chown(target, owner, found.st_gid)
        # Without its ACL, the mode would give the whole group what the ACL gave to a few.
        for acl in _ACLS:
            with suppress(OSError):
                os.removexattr(target, acl)
            with suppress(OSError):
                os.setxattr(target, acl, os.getxattr(source, acl))
        os.chmod(target, stat.S_IMODE(found.st_mode))
