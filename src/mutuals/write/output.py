"""Results to the place that the options name: standard output, a file, a folder of parts or a table."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, BinaryIO

from mutuals.errors import UsageError
from mutuals.graph.results import Results
from mutuals.storage.address import is_database_url
from mutuals.write.database import check_table, write_table
from mutuals.write.inputs import Inputs
from mutuals.write.options import WriteOptions
from mutuals.write.parts import split
from mutuals.write.publish import Publication, check_destination, publish
from mutuals.write.stream import Sink, write_stream, writer_for


def check_output(options: WriteOptions, inputs: Inputs) -> None:
    """Refuse a destination that `write_results` would refuse. Nothing is changed."""
    if options.output and options.output_table is not None:
        check_table(options.output, options.output_table, overwrite=options.overwrite, reads=inputs)
    else:
        check_destination(options.output, **_destination(options, inputs))


def write_results(
    results: Results[Any],
    options: WriteOptions,
    inputs: Inputs,
    through: Callable[[BinaryIO], Sink] = lambda file: file,
) -> None:
    """Write all of `results` or nothing, and never over `inputs`. A single file is written `through`."""
    if options.output and options.output_table is not None:
        rows = results.reader()
        write_table(rows, options.output, options.output_table, overwrite=options.overwrite, reads=inputs)
        return
    with publishing(options, inputs) as out:
        if out.is_folder:
            style = options.style()
            writer = writer_for(results, style)
            for encoded in split(results, options.parts or 1, writer.encode):
                writer.write(encoded, out.open_part(style.part_suffix))
        else:
            file = out.open_part()
            write_stream(results, through(file), options.style(terminal=file.isatty()))


def names_folder(options: WriteOptions, inputs: Inputs) -> bool:
    is_table = options.output_table is not None
    return not is_table and check_destination(options.output, **_destination(options, inputs)).is_folder


def publishing(options: WriteOptions, inputs: Inputs) -> AbstractContextManager[Publication]:
    return publish(options.output, **_destination(options, inputs))


def _destination(options: WriteOptions, inputs: Inputs) -> dict[str, Any]:
    if is_database_url(options.output):
        raise UsageError("-o names a database; add --output-table NAME")
    return {"inputs": inputs, "overwrite": options.overwrite, "folder": options.parts is not None}
