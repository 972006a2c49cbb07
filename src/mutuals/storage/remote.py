"""Calls into a store's native client, which neither Ctrl-C nor a silent server would ever end."""

import ctypes
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from mutuals.parallel import started

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Longer than a failover between NameNodes.
PATIENCE_SECONDS = 300.0
_CLEAN_UP_SECONDS = 0.4
# hdfs-native quotes the NameNode's exception, with its class before the message and its stack after.
_JAVA_MESSAGE = re.compile(r'RPCError\("[\w.$]+", "(.*?)(?:\\n|"\))')


@contextmanager
def as_os_error() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError, BrokenPipeError) as error:
        java = _JAVA_MESSAGE.search(str(error))
        raise OSError(java[1].replace('\\"', '"') if java else str(error)) from error


def remote(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wait for `call` on another thread, for a limited time. Any failure becomes an `OSError`."""

    @wraps(call)
    def waiting(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        seconds = _CLEAN_UP_SECONDS if isinstance(sys.exception(), KeyboardInterrupt) else PATIENCE_SECONDS
        outcome = started(lambda: call(*args, **kwargs))
        if not wait([outcome], seconds).done:
            raise TimeoutError(f"the server did not answer for {seconds:g} seconds")
        with as_os_error():
            return outcome.result()

    return waiting


class Upload:
    """A remote file being written, which only `close` completes.

    The clients cannot abort, and close a file when it is collected. On S3 that would publish half a result,
    so until `close` the file has a reference that even the interpreter's exit does not release.
    """

    def __init__(self, file: Any) -> None:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(file))
        self._file = file

    @remote
    def write(self, data: Any) -> int:
        # hdfs-native walks any other buffer item by item, which is several times slower.
        return int(self._file.write(bytes(data)))

    @remote
    def close(self) -> None:
        self._file.close()
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(self._file))
        self._file = None
