"""Run `recommend` on a GPU, which finds each user's best rows. The CPU ranks and explains them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from queue import SimpleQueue
from typing import Any

import cupy
import cupyx
import numpy as np
from numpy.typing import NDArray

from mutuals.arrays import running_total
from mutuals.engines.found import block_of, empty_block, ranked
from mutuals.engines.local import can_skip_hubs
from mutuals.engines.ranges import Range, cut_into_ranges, estimate_paths
from mutuals.engines.shortcuts import NO_SHORTCUTS, find_shortcuts
from mutuals.errors import MutualsError
from mutuals.graph.block import Block
from mutuals.graph.results import Results
from mutuals.kernels.cuda.best import LARGEST_K
from mutuals.kernels.cuda.dialect import launch
from mutuals.kernels.cuda.walk import gpu_walk
from mutuals.kernels.hubs import Shortcuts
from mutuals.kernels.plan import Found
from mutuals.query.job import Job

# One launch: enough to fill the GPU, and little enough to keep Ctrl-C prompt and memory small.
MOST_PATHS = 1 << 29
MOST_ROWS = 1 << 19
# A user with more paths is shared among several blocks, so that none of them holds up a launch.
PIECE_PATHS = 1 << 16
# Launches that overlap, so that the GPU has work while one finishes or is copied back.
STREAMS = 8


def require_gpu() -> None:
    try:
        cupy.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        raise MutualsError(f"--engine cuda found no usable GPU ({error}); use --engine local") from None


def run_on_gpu(job: Job) -> Results[Range]:
    plan, everyone, device = job.plan, len(job.people), cupy.cuda.Device().id
    cuts_to_k = job.k <= LARGEST_K
    shortcuts = find_shortcuts(job) if cuts_to_k and can_skip_hubs(job) else NO_SHORTCUTS
    kernel = gpu_walk(plan.first.weights.size + plan.weight_by_degree.size > 0)

    def upload() -> list[Any]:
        with _on_a_stream(device):
            return _uploaded(kernel_settings(job, shortcuts), {})

    with ThreadPoolExecutor(1) as aside:
        uploading = aside.submit(upload)
        paths = estimate_paths(job, shortcuts)
        pieces = np.minimum(paths // PIECE_PATHS + 1, everyone)
        rows_a_piece = np.minimum(paths, job.k if cuts_to_k else everyone // pieces + 1)
        rows = pieces * rows_a_piece
        ranges = list(cut_into_ranges(paths, rows, MOST_PATHS, MOST_ROWS))
    settings = uploading.result()

    def walk(task: Range) -> Block:
        part, users = task.part, job.users[task.part]
        owner = np.repeat(np.arange(len(users)), pieces[part])
        number, shares = np.arange(len(owner)) - running_total(pieces[part])[owner], pieces[part][owner]
        offsets = running_total(rows[part])
        low, high = everyone * number // shares, everyone * (number + 1) // shares
        work = users[owner], low, high, offsets[owner] + number * rows_a_piece[part][owner]
        # Blocks start in order, so the long pieces go first and the short ones fill in behind them.
        order = np.argsort(paths[part][owner] < PIECE_PATHS // 4, kind="stable")
        with _on_a_stream(device):
            # Rows that the kernel does not fill stay zero, which ranking takes for padding.
            output = [cupy.zeros(task.most_rows, dtype) for dtype in (np.uint32, np.uint32, np.float64)]
            launch(kernel, len(owner), (*(cupy.asarray(each[order]) for each in work), *settings, *output))
            columns = [column.get(out=cupyx.empty_like_pinned(column), blocking=False) for column in output]
        return block_of(job, users, ranked(job, Found(offsets, *columns)))

    return Results(empty_block(job), lambda: ranges, walk, job.options.threads)


def kernel_settings(job: Job, shortcuts: Shortcuts) -> tuple[Any, ...]:
    """The kernel's arguments between the pieces and the output, without the rows that it does not read."""
    plan = tuple(value for name, value in job.plan._asdict().items() if name != "last")
    return job.k, job.min_mutual, plan, shortcuts[:-2]


def _uploaded(value: Any, copies: dict[int, NDArray[Any]]) -> list[Any]:
    """Nested tuples as a flat list of kernel arguments. An array is copied once, however often used."""
    if isinstance(value, tuple):
        return [argument for each in value for argument in _uploaded(each, copies)]
    if not isinstance(value, np.ndarray):
        return [np.float64(value) if isinstance(value, float) else np.int64(value)]
    if id(value) not in copies:
        copies[id(value)] = cupy.asarray(value)
    return [copies[id(value)]]


@cache
def _idle_streams(device: int) -> SimpleQueue[Any]:
    """CuPy pools memory by stream, so a few that last spare each launch its allocations."""
    idle: SimpleQueue[Any] = SimpleQueue()
    for _ in range(STREAMS):
        idle.put(cupy.cuda.Stream(non_blocking=True))
    return idle


@contextmanager
def _on_a_stream(device: int) -> Iterator[None]:
    """Run GPU work and wait for it, with failures as messages."""
    try:
        with cupy.cuda.Device(device):
            idle = _idle_streams(device)
            stream = idle.get()
            try:
                with stream:
                    yield
                stream.synchronize()
            finally:
                idle.put(stream)
    except cupy.cuda.memory.OutOfMemoryError:
        raise MutualsError("the graph does not fit in the GPU's free memory; use --engine local") from None
    except (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
        raise MutualsError(f"the GPU failed ({error}); use --engine local") from None
