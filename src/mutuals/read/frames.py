"""Objects in memory. Their libraries are recognised without being imported."""

import sys
from collections.abc import Mapping, Sequence, Set, Sized
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_arrow
from mutuals.errors import InputError, UsageError
from mutuals.graph.links import Links
from mutuals.read.cells import Place
from mutuals.read.id_values import clean_ids
from mutuals.read.names import is_known_header, known_pairs
from mutuals.read.numbers import as_weights
from mutuals.read.python_values import column_of, is_collection, list_column_of
from mutuals.read.tables import without_views
from mutuals.read.times import to_seconds

_PAIR = ["source", "target"]
_ACCEPTED = (
    "a path, a table or frame, pairs of ids, a dict of friend lists, a NetworkX graph or a SciPy matrix"
)


def read_object(
    source: Any, weight: str | None = None, time: str | None = None
) -> pa.RecordBatchReader | Links:
    """The rows of `source`. A graph or a matrix has no columns to choose, so it comes as links."""
    if _is(source, "networkx", "Graph"):
        return _from_networkx(source, weight, time)
    if _is(source, "scipy.sparse", "sparray", "spmatrix"):
        return _from_matrix(source, weight, time)
    try:
        rows = _rows_of(source)
    except pa.ArrowException as error:
        raise InputError(f"cannot read the table ({error}); convert its ids to integers or text") from None
    return without_views(rows.to_reader() if isinstance(rows, pa.Table) else rows)


def _is(source: Any, module: str, *classes: str) -> bool:
    # An object of a library that is not loaded cannot exist.
    return isinstance(source, tuple(getattr(sys.modules.get(module), name, ()) for name in classes))


def _rows_of(source: Any) -> pa.Table | pa.RecordBatchReader:
    if _is(source, "polars", "LazyFrame"):
        source = source.collect()
    if _is(source, "pandas", "DataFrame", "Series"):
        return _from_pandas(source)
    if isinstance(source, pa.Array | pa.ChunkedArray) or _is(source, "polars", "Series"):
        column = pa.chunked_array([source] if isinstance(source, pa.Array) else source)
        return pa.Table.from_struct_array(column) if pa.types.is_struct(column.type) else _unnamed([column])
    if _is(source, "pyarrow.dataset", "Dataset"):
        return source.scanner().to_reader()
    if _is(source, "duckdb", "DuckDBPyConnection"):
        return source.to_arrow_table()
    if hasattr(source, "__arrow_c_stream__"):
        return pa.RecordBatchReader.from_stream(source)
    if _is(source, "numpy.ma", "MaskedArray"):
        return _from_rows(source.tolist())
    if isinstance(source, np.ndarray):
        return _from_numpy(np.asarray(source))
    # NetworkX's edge views are both, and stand for their keys.
    if isinstance(source, Mapping) and not isinstance(source, Set):
        return _from_mapping(source)
    if not is_collection(source):
        raise UsageError(f"cannot read {type(source).__name__} objects; give {_ACCEPTED}")
    return _from_rows(list(source))


def _from_pandas(frame: Any) -> pa.Table:
    if frame.ndim == 1:
        # Friend lists, as `groupby(...).agg(list)` gives them, are indexed by their owners. Ids stand alone.
        if len(frame) and is_collection(frame.iloc[0]):
            has_owners = frame.index.name is not None or frame.index.dtype.kind not in "iu"
            return _from_mapping(frame) if has_owners else _from_rows(list(frame))
        return _unnamed([column_of(frame)])
    # A named index was a column once. An unnamed one only numbers the rows.
    levels = [(name, frame.index.get_level_values(name)) for name in frame.index.names if name is not None]
    columns = [*(level for level in levels if level[0] not in frame.columns), *frame.items()]
    arrays = [column_of(values) for _, values in columns]
    if [name for name, _ in columns] == list(range(len(columns))):
        return _unnamed(arrays)
    return pa.Table.from_arrays(arrays, [str(name) for name, _ in columns])


def _from_numpy(array: Any) -> pa.Table:
    if array.dtype.names:
        return pa.Table.from_arrays([column_of(array[name]) for name in array.dtype.names], array.dtype.names)
    if array.ndim == 1:
        return _from_rows(list(array)) if array.dtype == object else _unnamed([column_of(array)])
    if array.ndim != 2 or array.shape[1] >= max(array.shape[0], 4):
        raise InputError(
            f"an array of shape {array.shape} is not one link a row; transpose it if it is one link a "
            "column, or wrap it in scipy.sparse.csr_array if it is an adjacency matrix"
        )
    return _unnamed([column_of(column) for column in array.T])


def _from_mapping(mapping: Any) -> pa.Table:
    """Each key's friends, or columns by name."""
    keys, values = list(mapping.keys()), [value for _, value in mapping.items()]
    if not all(map(is_collection, values)):
        return _unnamed([column_of(keys), column_of(values)])
    lists = list(map(list, values))
    if isinstance(mapping, dict) and _holds_columns(keys, lists):
        return pa.Table.from_arrays(list(map(column_of, lists)), keys)
    return pa.Table.from_arrays([column_of(keys), list_column_of(lists)], ["user", "friends"])


def _holds_columns(keys: list[Any], lists: list[list[Any]]) -> bool:
    if len(keys) < 2 or set(map(type, keys)) != {str} or len(set(map(len, lists))) > 1:
        return False
    if known_pairs(keys):
        return True
    sample = [value for values in lists for value in values[:1000]]
    if keys[0].isdecimal() or not set(keys).isdisjoint(map(str, sample)):
        return False
    if not all(isinstance(value, str) for value in sample):
        return True
    if len(lists[0]) < 2:
        return False
    raise InputError(
        f"the dict's keys, such as {keys[0]!r}, may be people or the names of columns; "
        "pass list(the_dict.items()) for friend lists, or pyarrow.table(the_dict) for columns"
    )


def _from_rows(rows: list[Any]) -> pa.Table:
    if not rows:
        return _unnamed([pa.nulls(0), pa.nulls(0)])
    kinds = set(map(type, rows))
    if all(issubclass(kind, Mapping) for kind in kinds):
        names = dict.fromkeys(chain.from_iterable(rows))
        return pa.table({str(name): column_of([row.get(name) for row in rows]) for name in names})
    if hasattr(rows[0], "columns"):
        raise UsageError("cannot read a list of tables; join them into one")
    in_rows = [issubclass(kind, Sized) and not issubclass(kind, str | bytes) for kind in kinds]
    if not any(in_rows):
        return _unnamed([column_of(rows)])
    if not all(in_rows) or len(set(map(len, rows))) > 1:
        widths = [len(row) if is_collection(row) else 0 for row in rows]
        odd = next(at for at, width in enumerate(widths) if width != widths[0])
        raise InputError(
            f"row {odd + 1:,} is {rows[odd]!r:.80}, but row 1 is {rows[0]!r:.80}; "
            "give rows of one length, or friend lists as a dict"
        )
    cells = [cell for row in rows for cell in row]
    top = [cell for cell in cells[: len(rows[0])] if isinstance(cell, str)]
    if is_known_header(top) and all(cells.count(name) == 1 for name in top):
        raise InputError(f"row 1, {top!r:.80}, looks like a header; drop it, or give the rows as dicts")
    columns = [column_of(cells[at :: len(rows[0])]) for at in range(len(rows[0]))]
    fields = getattr(rows[0], "_fields", None)
    return pa.Table.from_arrays(columns, fields) if fields else _unnamed(columns)


def _from_networkx(graph: Any, weight: str | None, time: str | None) -> Links:
    people = clean_ids(column_of(list(graph)), "the graph's list of nodes")
    index = {node: at for at, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    if not graph.is_directed():
        edges += [(b, a, data) for a, b, data in edges if a != b]
    source, target = (np.array([index[edge[side]] for edge in edges], np.int64) for side in (0, 1))

    def attribute(name: str) -> pa.Array:
        return column_of([data.get(name) for *_, data in edges])

    weights = as_weights(attribute(weight), Place(f"attribute {weight!r}", "edge")) if weight else None
    times = to_seconds(attribute(time), f"attribute {time!r}", Place("the graph", "edge")) if time else None
    ends = people.take(to_arrow(source)), people.take(to_arrow(target))
    return _links("a NetworkX graph", *ends, people, weights, times)


def _from_matrix(matrix: Any, weight: str | None, time: str | None) -> Links:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"a matrix of shape {matrix.shape} is not square; give a row and a column to each person"
        )
    if time:
        raise UsageError("a matrix holds no times; leave out time=")
    cells = matrix.tocsr().tocoo()
    linked = cells.data != 0
    source, target = (to_arrow(side[linked].astype(np.int64)) for side in (cells.row, cells.col))
    weights = None
    if weight:
        weights = as_weights(to_arrow(cells.data[linked].astype(np.float64)), Place("the matrix", "entry"))
    return _links("a SciPy matrix", source, target, to_arrow(np.arange(matrix.shape[0])), weights, None)


def _links(kind: str, *columns: pa.Array | None) -> Links:
    source, target, people, weights, times = (
        None if each is None else pa.chunked_array([each]) for each in columns
    )
    return Links(source, target, people, weights, times, description=f"read {kind}")


def _unnamed(columns: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Table:
    names = _PAIR if len(columns) == 2 else [f"column {at + 1}" for at in range(len(columns))]
    return pa.Table.from_arrays(columns, names)
