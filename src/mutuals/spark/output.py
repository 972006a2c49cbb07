"""A job's results to their place. Executors write a folder's parts, and the driver anything else."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from mutuals.errors import OutputError
from mutuals.graph.block import Block
from mutuals.graph.people import People
from mutuals.graph.results import Results
from mutuals.spark.driver import Prepared
from mutuals.spark.parcel import narrowed
from mutuals.spark.setting import DRIVER, Letters
from mutuals.write.inputs import Inputs
from mutuals.write.options import Style, WriteOptions
from mutuals.write.output import names_folder, publishing, write_results
from mutuals.write.publish import Staging
from mutuals.write.stream import Sink, write_stream

Compute = Callable[[int, Iterator[Any]], Results[Any]]


def write(
    job: Prepared,
    options: WriteOptions,
    inputs: Inputs,
    through: Callable[[BinaryIO], Sink] = lambda file: file,
) -> None:
    """As `write_results`, but a folder has a part for each block unless `--parts` says otherwise."""
    if not names_folder(options, inputs):
        blocks = job.parcels.map(partial(_send, job.run_block, job.empty, 1, job.blocks)).stream()
        write_results(_received(job.empty, 0, blocks), options, inputs, through)
        return
    parts, style = options.parts or job.blocks, options.style()
    mail, compute = job.parcels, job.run_block
    if parts < job.blocks:
        mail = mail.map(partial(_send, compute, job.empty, parts, job.blocks)).deliver(parts, in_order=True)
        compute = partial(_received, job.empty)
    with publishing(options, inputs) as out:
        write_part = partial(_write_part, out.staging, style)
        written = set(mail.map(partial(write_part, compute)).reports())
        if len(out.staging.parts()) != len(written):
            raise OutputError(
                f"the executors and the driver do not share {out.name}; write to hdfs:// or s3://"
            )
        for part in set(range(parts)) - written:
            list(write_part(partial(_received, job.empty), part, iter(())))


def _write_part(
    staging: Staging, style: Style, compute: Compute, part: int, letters: Iterator[Any]
) -> Letters:
    results = compute(part, letters)
    with staging.write_part(part, style.part_suffix) as file:
        write_stream(results, file, style)
    yield DRIVER, part


def _send(
    compute: Compute, empty: Block, parts: int, blocks: int, block: int, parcels: Iterator[Any]
) -> Letters:
    for rows in compute(block, parcels).map(partial(_standing_alone, empty.people.ids)):
        yield block * parts // blocks, rows


def _received(empty: Block, _: int, blocks: Iterator[Block]) -> Results[Block]:
    return Results(empty, lambda: ((block, 0.0) for block in blocks), lambda block: block, threads=1)


def _standing_alone(widest: pa.Array, block: Block) -> Block:
    """`block` with only the people in its rows, and the widest id, by which a table lines up."""
    columns = {name: getattr(block, name) for name in ("users", "candidates", "via")}
    columns = {name: column for name, column in columns.items() if column is not None}
    used = np.zeros(len(block.people), np.bool_)
    for column in columns.values():
        used[column] = True
    ids, place = narrowed(block.people.ids, used)
    people = People(pa.concat_arrays([ids, widest]), block.people.order)
    return replace(block, people=people, **{name: place[column] for name, column in columns.items()})
