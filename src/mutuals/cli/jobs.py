"""What the commands share: call the library behind the status line, then write what it gives."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

from mutuals.cli.interrupts import aside
from mutuals.cli.messages import announcing_compilation
from mutuals.cli.progress import status_line
from mutuals.errors import MutualsError
from mutuals.query.options import Each
from mutuals.read.options import rule_query
from mutuals.write.options import WriteOptions

if TYPE_CHECKING:
    from mutuals.graph.results import Results
    from mutuals.write.inputs import Inputs

Answer = TypeVar("Answer")

_PIPE_BYTES = 1 << 16


@contextmanager
def working(label: str = "Reading") -> Iterator[None]:
    status_line.begin(label)
    with status_line.shown(), announcing_compilation():
        yield


def ask(job: Callable[[], Answer], label: str = "Reading") -> Answer:
    """The answer of a job that writes nothing itself."""
    with working(label):
        return aside(job)


def check_file_output(flag: str, file: str, sources: Sequence[str], options: Mapping[str, Any]) -> None:
    """Refuse now a place for a model or a report that would fail after the work, or replace an input."""
    from mutuals.quality.files import check_file

    try:
        aside(lambda: check_file(file, _inputs(sources, options)))
    except MutualsError as error:
        raise type(error)(re.sub(r"(?<!\S)-o(?!\S)", flag, str(error))) from None


def write_job(
    job: "Callable[..., Results[Any]]", sources: Sequence[str], options: Mapping[str, Any], *, ranked: bool
) -> None:
    """Pass `job` the options that are not about writing, and write its results. It reads `sources`."""
    from mutuals.write.output import check_output, write_results

    writing = WriteOptions.pick(options)
    others = {name: value for name, value in options.items() if name not in WriteOptions.declarations()}
    inputs = _inputs(sources, options)
    # Refuse now what would otherwise fail after a long read.
    if writing.output_table is None:
        style = writing.style(terminal=writing.output is None and sys.stdout.isatty())
        style.check_columns(ranked=ranked, explained="explain" in options)
    with working():
        aside(lambda: check_output(writing, inputs))
        if options.get("engine") == "spark":
            from mutuals.spark.command import on_spark
            from mutuals.spark.output import write

            with on_spark("recommend" if ranked else "pairs", sources, others, writing.parts, aside) as ready:
                status_line.begin("Scoring")
                write(ready, writing, inputs, _BesideStatusLine)
            return
        results = aside(lambda: job(**others))
        status_line.begin("Scoring")
        write_results(replace(results, on_progress=status_line.advance), writing, inputs, _BesideStatusLine)


def _inputs(sources: Sequence[str], options: Mapping[str, Any]) -> "Inputs":
    """Every file and table that the job reads, its rules included."""
    from mutuals.storage.address import is_database_url
    from mutuals.write.inputs import DatabaseInput

    named = [*sources, *(source for value in options.values() if isinstance(value, Each) for source in value)]
    named += [options[name] for name in ("model", "later", "state") if name in options]
    queries = [query for query in map(rule_query, named) if query]
    queries += [options["query"]] if "query" in options else []
    return [
        DatabaseInput(source, options.get("table"), queries) if is_database_url(source) else source
        for source in named
        if rule_query(source) is None
    ]


class _BesideStatusLine:
    """A file whose bytes never land on the status line."""

    closed = False

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def write(self, data: Any) -> None:
        # A pipe's reader may share the terminal too: `head` and `less` take it before the pipe has filled.
        shares_terminal = self._file.isatty() or self._file.tell() < _PIPE_BYTES
        with status_line.hidden() if shares_terminal else nullcontext():
            self._file.write(data)
