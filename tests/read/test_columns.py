"""Choosing columns and rows, which works alike on text and on typed tables."""

from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import csv

from mutuals import InputError, UsageError
from mutuals.read.names import NUMBERED, STEMS
from mutuals.read.options import ReadOptions
from tests.read.reading import read, saved, spelled

REQUESTS = {
    "user_id": [1, 1, 2, 3],
    "friend_id": [2, 3, 3, None],
    "status": ["Accepted", "pending", "close", "invited"],
    "calls": [2.0, 10.0, 0.5, None],
    "since": [date(1970, 1, 2), date(2020, 1, 1), date(2024, 1, 1), None],
}


@pytest.fixture(params=["text", "table"])
def source(request, tmp_path):
    def make(columns):
        if request.param == "table":
            return pa.table(columns)
        csv.write_csv(pa.table(columns), tmp_path / "links.csv")
        return tmp_path / "links.csv"

    return make


@pytest.mark.parametrize(
    ("where", "links"),
    [
        ("status=accepted", "1>2"),
        (["status=accepted", "status = 'close'"], "1>2 2>3"),
        (["status!=pending", "3!=invited"], "1>2 2>3"),
        (["all", "calls>2"], "1>3"),
        (["all", "calls<=2"], "1>2 2>3"),
        (["all", "calls=10.0"], "1>3"),
        (["all", "since>=2020-01-01", "since<2021-01-01"], "1>3"),
        (["all", "friend_id!="], "1>2 1>3 2>3"),
    ],
)
def test_where(source, where, links):
    assert spelled(read(source(REQUESTS), where=where)) == links


def test_where_on_another_column_does_not_choose_a_status(source):
    with pytest.raises(InputError, match="'status' holds 'accepted', 'pending'"):
        read(source(REQUESTS), where="calls>1")


def test_a_status_is_not_taken_for_an_id(source):
    with pytest.raises(InputError, match="--columns"):
        read(source({"p": [1], "status": ["ok"], "w": [2]}), weight="w")


def test_one_status_needs_no_choice(source):
    assert spelled(read(source({"user": ["a"], "friend": ["b"], "status": ["active"]}))) == "a>b"


def test_a_missing_id_is_placed_among_all_rows(source):
    with pytest.raises(InputError, match=r"(line 5|row 4): column 'friend_id' has no id"):
        read(source(REQUESTS), where="status=invited")


@pytest.mark.parametrize("columns", [{"weight": "Calls", "time": "since"}, {"weight": 4, "time": "5"}])
def test_weight_and_time(source, columns):
    links = read(source(REQUESTS), where="status=accepted", **columns)
    assert (links.weight.to_pylist(), links.time.to_pylist()) == ([2.0], [86400.0])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "negative"),
        ([1.0, None], "no weight"),
        (["1", "1,234"], "not a number"),
        (["1,5", "1.234"], "not a number"),
        (["1", "inf"], "more than a weight may be"),
    ],
)
def test_bad_weights(source, weights, message):
    with pytest.raises(InputError, match=f"(line 3|row 2): .*{message}"):
        read(source({"user": [1, 2], "friend": [2, 3], "w": weights}), weight="w")


def test_a_decimal_comma(tmp_path):
    assert read(saved(tmp_path, "a;b;0,125\nb;c;2,5\n"), weight=3).weight.to_pylist() == [0.125, 2.5]


def test_a_bad_time_names_its_line(source):
    with pytest.raises(InputError, match=r"line 3|row 2"):
        read(source({"user": [1, 2], "friend": [2, 3], "at": ["2024-01-01", "soon"]}), time="at")


def test_an_unknown_column_lists_the_others(source):
    with pytest.raises(InputError, match=r"'strength' for --weight.*'calls'"):
        read(source(REQUESTS), weight="strength")


@pytest.mark.parametrize(
    "friends",
    [
        pa.array([[9], [2, None, 3], None, []])[1:],
        pa.array([["2", " 3 "], [], None], pa.large_list(pa.string())),
        pa.array([[2, 3], None, None], pa.list_(pa.int8(), 2)),
        pa.array([[2, 3], None, []], pa.list_view(pa.int64())),
        pa.array(["2,3", None, ""]),
    ],
    ids=lambda friends: str(friends.type),
)
def test_list_columns(friends):
    links = read(pa.table({"user": [1, 4, 5], "friends": friends, "w": [0.5, 1, 1]}), weight="w")
    assert (spelled(links), links.loners.to_pylist(), links.weight.to_pylist()) == (
        "1>2 1>3",
        [4, 5],
        [0.5] * 2,
    )


@pytest.mark.parametrize("half_life", ["36h", "1.5d", timedelta(hours=36), 129_600])
def test_half_life_in_seconds(half_life):
    assert ReadOptions(time="at", half_life=half_life).half_life == 36 * 3600


@pytest.mark.parametrize(
    "options",
    [
        {"time": "at", "half_life": "90"},
        {"half_life": "90d"},
        {"columns": "a"},
        {"delimiter": "::"},
        {"encoding": "hex"},
        {"where": "accepted"},
        {"query": "select 1", "table": "t"},
    ],
)
def test_bad_options(options):
    with pytest.raises(UsageError, match="--"):
        ReadOptions(**options)


def test_the_manual_lists_every_known_name():
    page = (Path(__file__).parents[2] / "docs/input.md").read_text(encoding="utf-8")
    assert [stem for stem in STEMS.union(NUMBERED.split()) if f"`{stem}`" not in page] == []
