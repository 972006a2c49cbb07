"""Writing one small file: a model or a report."""

from pathlib import PurePosixPath

from mutuals.errors import UsageError
from mutuals.write.inputs import Inputs
from mutuals.write.options import COMPRESSIONS
from mutuals.write.publish import check_destination, publish
from mutuals.write.stream import compressor


def check_file(destination: str, inputs: Inputs = ()) -> None:
    checked = check_destination(destination, inputs=inputs, overwrite=True)
    if checked.is_folder or checked.location is None:
        raise UsageError(f"{checked.name} is not a file; name one")


def write_file(destination: str, content: bytes) -> None:
    check_file(destination)
    if (suffix := PurePosixPath(destination.lower()).suffix) in COMPRESSIONS:
        content = compressor(suffix)(content)
    with publish(destination, inputs=(), overwrite=False) as publication:
        publication.open_part().write(content)
