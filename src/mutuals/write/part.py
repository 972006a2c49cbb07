"""The file that a format writes to."""

import io
import os
from contextlib import suppress
from typing import Any

from mutuals.errors import OutputError
from mutuals.storage.stores import failing_as


class Part(io.BufferedIOBase):
    """A binary file whose failures are `OutputError`s.

    Closing it finishes nothing, since formats close their files on the way out of a failure too.
    """

    def __init__(self, file: Any, name: str, *, borrowed: bool = False) -> None:
        self._file = file
        self._action = f"cannot write {name}"
        self._borrowed = borrowed
        self._position = 0

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return isinstance(self._file, io.IOBase) and self._file.isatty()

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        with failing_as(OutputError, self._action):
            # An unbuffered standard output may take only some of the bytes.
            while rest:
                rest = rest[self._file.write(rest) :]
            if isinstance(self._file, io.IOBase):
                self._file.flush()
        self._position += size
        return size

    def finish(self) -> None:
        """Make what was written durable."""
        if self._borrowed or self._file is None:
            return
        with failing_as(OutputError, self._action):
            if isinstance(self._file, io.BufferedWriter) and os.path.isfile(self._file.name):
                os.fsync(self._file.fileno())
            self._file.close()
        self._file = None

    def abandon(self) -> None:
        """An upload is left open, since closing would complete it."""
        if not self._borrowed and isinstance(self._file, io.IOBase):
            with suppress(OSError):
                self._file.close()
        self._file = None
