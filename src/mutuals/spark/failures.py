"""Spark's failures as ours."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from mutuals import errors


@contextmanager
def in_one_line() -> Iterator[None]:
    """A task's exception reaches the driver as the text of a traceback."""
    try:
        yield
    except (PySparkException, Py4JError) as failure:
        text = str(failure)
        if ours := re.search(r"^\s*mutuals\.errors\.(\w+): (.*)", text, re.MULTILINE):
            raise getattr(errors, ours[1])(ours[2]) from None
        raise errors.MutualsError(_cause(text)) from failure


def _cause(text: str) -> str:
    if missing := re.search(r"ModuleNotFoundError: (.*)", text):
        remedy = "set PYSPARK_PYTHON to a Python there that has mutuals and pandas"
        return f"the executors report: {missing[1]}; {remedy}"
    if re.search(r"(?<!OutOf)MemoryError", text):
        return "a Python worker ran out of memory; lower --task-memory"
    # A chain of exceptions ends with its cause. Spark's own errors begin with theirs.
    chain = re.findall(r"[\w.]*(?:Error|Exception): .*", text)
    return "Spark failed: " + (chain[-1] if chain else text.strip().partition("\n")[0])
