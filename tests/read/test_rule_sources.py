import gzip
import io
import sqlite3
from contextlib import closing
from datetime import datetime

import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from mutuals.errors import InputError, UsageError
from mutuals.graph.people import number_people
from mutuals.read import lines
from mutuals.read.rules import read_rule
from mutuals.storage.database import Database
from tests.servers.fixtures import need_extra

NUMBERS = [str(number) for number in range(10)]
NAMES = ["ann", "bob", "Ann", "Ann Lee", "Lee, Bo", "id", "#cy", "2.0", "dee@example.org"]


def read(source, name, people=NUMBERS, database=None):
    """The rows of a rule, each as its ids with `>` between them."""
    known, _ = number_people([pa.chunked_array([people])], "natural", from_text=True)
    width = 1 if name == "hide" else 2
    columns = read_rule(source, width, name, lambda ids: known.find(ids) >= 0, database)
    assert len(columns) == width
    return [">".join(map(str, row)) for row in zip(*(each.to_pylist() for each in columns), strict=True)]


@pytest.fixture
def file(tmp_path):
    def write(content):
        (path := tmp_path / "rule").write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        "7\n8",
        "\ufeff7\r\n\r\n 8 \r\n",
        '"7"\n"8"\n',
        "7.0\n8.0\n",
        "7,\n8,\n",
        "# dormant\n7\n8\n",
        "7 # spam\n8\n",
        "user_id\n7\n8\n",
        "dormant\n7\n8\n",
        "Dormant accounts\n\nUser ID\n7\n8\n",
        "sep=;\nuser;why\n7;spam, twice\n8;\n",
        "7,2024-01-31 09:30\n8,2024-01-31 09:30\n",
        "7 1706736600\n8 1706736600\n",
        "id,user_id,strikes\n1,7,3\n2,8,3\n",
        "id,username\n7,ann\n8,bob\n",
        ",who\n0,7\n1,8\n",
        '{"user_id": 7}\n{"user_id": 8}\n',
        gzip.compress(b"7\n8\n"),
    ],
)
def test_one_id_a_row(file, text):
    assert read(file(text), "hide") == ["7", "8"]


@pytest.mark.parametrize(
    "text",
    [
        "7 8\n9  1\n",
        "7\t8\n9\t1",
        "7, 8\n9, 1\n",
        '"7";"8"\n"9";"1"\n',
        "7\x018\n9\x011\n",
        "7,8.0\n9,1.0\n",
        "left right\n7 8\n9 1\n",
        "Blocks of 31 January\nblocker,blocked\n7,8\n9,1\n",
        "muted_id,muter_id\n8,7\n1,9\n",
        "7,8,1706736600\n9,1,1706736600\n",
        "7,8,said 2 things\n9,1\n",
        "id,who,whom,created_at\n1,7,8,2024-01-31\n2,9,1,2024-01-31\n",
        "id,account_id,target_account_id,uri\n1,7,8,\n2,9,1,\n",
        "user_id\tcandidate_id\trank\tmutual\n7\t8\t1\t2\n9\t1\t1\t2\n",
    ],
)
def test_two_ids_a_row(file, text):
    assert read(file(text), "dismissed") == ["7>8", "9>1"]


@pytest.mark.parametrize(
    ("text", "name", "rows"),
    [
        ("Ann Lee\nLee, Bo\n", "hide", ["Ann Lee", "Lee, Bo"]),
        ("Ann Other\n", "hide", ["Ann Other"]),
        ("friend_id,user_id\nann,bob\n", "dismissed", ["bob>ann"]),
        ("to,from\nann,bob\n", "dismissed", ["bob>ann"]),
        ("user_id,follower_id\nann,bob\n", "dismissed", ["ann>bob"]),
        ("id\nann\n", "hide", ["id", "ann"]),
        ("stranger\nann\n", "hide", ["stranger", "ann"]),
        ("#cy\n2.0\n", "hide", ["#cy", "2.0"]),
        ("Account address,Hide notifications\ndee@example.org,true\n", "hide", ["dee@example.org"]),
        ('Ann Lee,"Lee, Bo"\n', "exclude", ["Ann Lee>Lee, Bo"]),
        ("1,ann,bob\n", "exclude", ["ann>bob"]),
        ("stranger,bob,spam\n", "exclude", ["stranger>bob"]),
        ("user,ann\n", "exclude", ["user>ann"]),
        ("ann,New York\nbob,7\n", "groups", ["ann>New York", "bob>7"]),
        ("stranger,1\nann,1\n", "groups", ["stranger>1", "ann>1"]),
        ("stranger,team\nann,team\n", "groups", ["stranger>team", "ann>team"]),
        ("tenant,user\nacme,ann\n", "groups", ["ann>acme"]),
        ("id_,user_id,school_id,joined\n1,ann,4,2024-01-31\n", "groups", ["ann>4"]),
    ],
)
def test_the_graph_settles_what_is_an_id(file, text, name, rows):
    assert read(file(text), name, NAMES) == rows


def test_row_numbers_may_stand_before_integer_ids(file):
    assert read(file("1,70,80\n2,80,90\n"), "exclude", ["70", "80", "90"]) == ["70>80", "80>90"]


@pytest.mark.parametrize("name", ["hide", "exclude"])
@pytest.mark.parametrize("text", ["", "\ufeff\n\n", "# nobody\n", "user_id,target_id\n", ",\n"])
def test_an_empty_rule_is_valid(file, text, name):
    assert read(file(text), name) == read([], name) == []


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("7,8\n", "hide", "columns 1, 2, but --hide needs one id"),
        ("7 8 9\n", "hide", "needs one id"),
        ("7 8\n9,1\n2,3\n", "exclude", "line 1.*needs two ids"),
        ("[7, 8]\n", "hide", "bracketed"),
        ("<html>\n<body>Not found</body>\n", "hide", "HTML"),
        ("ann # spam\nbob\n", "hide", "line 1.*comment"),
        ("id,strikes\n7,3\n", "hide", "header user_id"),
        ("blocker,blocked\n7,8\n", "hide", "needs one id"),
        ("7\n8\n", "exclude", "line 1.*needs two ids"),
        ("7,8\n9\n", "exclude", "line 2.*needs two ids"),
        ("7,8\n,9\n", "exclude", "line 2: '' is no id"),
        ("7,\\N\n", "exclude", "line 1.*missing value"),
        ("7 8\n1 2 3 4\n", "exclude", "columns 1, 2, 3, 4"),
        ("99 7 8\n", "exclude", "needs two ids"),
        ('7,"8,9"\n', "exclude", "list"),
        ("7\t8,9\n", "exclude", "list"),
        ("user_id,target_id\n7,8,9\n", "exclude", "line 2.*3 fields"),
        ("Account address,Hide notifications\n7,true\n", "dismissed", "one column of ids"),
        ("7 New York\n8 New Delhi\n", "groups", "line 1.*3 fields"),
        ("7\n1.23457E+17\n", "hide", "line 2.*lost digits"),
        ('7\n"8\n9\n', "hide", "line 2.*quote"),
        ("7\n".encode("utf-16"), "hide", "save the file of --hide as UTF-8"),
        ('{"id": 7}\n{"id"\n', "hide", "line 2.*no JSON object"),
        (gzip.compress(b"7\n8\n")[:-6], "hide", "cannot read"),
    ],
)
def test_a_doubtful_rule_stops_the_run(file, text, name, message):
    with pytest.raises(InputError, match=message):
        read(file(text), name)


def test_a_surprise_far_down_is_reported(file, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 64)
    assert read(file("7,8\n" * 200 + "9,1,spam\n"), "exclude") == ["7>8"] * 200 + ["9>1"]
    with pytest.raises(InputError, match="line 201"):
        read(file("7,8\n" * 200 + "9 1\n"), "exclude")


def test_a_folder_may_mix_text_and_tables(tmp_path):
    (tmp_path / "a.csv").write_text("user_id\n7\n")
    (tmp_path / "b.csv").write_text("user_id\n8\n")
    parquet.write_table(pa.table({"id": [9], "since": [datetime(2024, 1, 31)]}), tmp_path / "c")
    assert read(tmp_path, "hide") == ["7", "8", "9"]
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "d.csv", "hide")


@pytest.mark.parametrize(
    ("source", "name", "rows"),
    [
        (range(7, 9), "hide", ["7", "8"]),
        ([7, " 8"], "hide", ["7", "8"]),
        (pd.Series([7.0]), "hide", ["7"]),
        (pl.Series(["7"]), "hide", ["7"]),
        (pa.array([7]), "hide", ["7"]),
        ({(7, 8)}, "exclude", ["7>8"]),
        ({7: [8, 9], 1: []}, "exclude", ["7>8", "7>9"]),
        (nx.DiGraph([(7, 8)]), "dismissed", ["7>8"]),
        (pd.DataFrame({"id": [1], "a": [7], "b": [8], "score": [0.5]}), "exclude", ["7>8"]),
        ({7: "acme"}, "groups", ["7>acme"]),
        ([(7, True)], "groups", ["7>true"]),
    ],
)
def test_objects(source, name, rows):
    assert read(source, name) == rows


def test_a_null_is_no_id():
    with pytest.raises(InputError, match="--hide has no id in row 2"):
        read([7, None], "hide")


def test_a_query_runs_on_the_inputs_database(tmp_path):
    need_extra("sql", "adbc_driver_sqlite")
    with closing(sqlite3.connect(path := tmp_path / "app.db")) as connection:
        connection.executescript("create table blocks (a, b); insert into blocks values (7, 8)")
    with Database(f"sqlite:///{path}") as database:
        assert read("sql:select * from blocks", "exclude", database=database) == ["7>8"]
        assert read("sql:select a from blocks where 0", "hide", database=database) == []
    with pytest.raises(UsageError, match="database's URL as the input"):
        read("sql:select 1", "hide")


def test_standard_input_is_read_once(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"7\n")))
    assert read("-", "hide") == ["7"]
    with pytest.raises(UsageError, match="only once"):
        read("-", "hide")


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ('{"user_id": 7}\n{"user_id": "ann"}\n', "hide", ["7", "ann"]),
        ('{"user_id": "2024-01-31"}\n', "hide", ["2024-01-31"]),
        ('{"user_id": 123456789012345678901234567890}\n', "hide", ["123456789012345678901234567890"]),
        ('{"user_id": 7, "risk": NaN, "by": {"id": 1}, "active": true}\n', "hide", ["7"]),
        ('{"user": 7, "blocked": [8, "ann"]}\n{"user": 1, "blocked": []}\n', "exclude", ["7>8", "7>ann"]),
        ('{"user": 7, "group": true}\n', "groups", ["7>true"]),
    ],
)
def test_json_lines_give_ids_as_they_are_written(file, text, name, expected):
    assert read(file(text), name) == expected


def test_json_lines_may_change_their_ids_type_far_down(file, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 64)
    text = '{"user": 7, "blocked": [8]}\n' * 20 + '{"user": "ann", "blocked": ["bob", NaN]}\n'
    with pytest.raises(InputError, match="no id"):
        read(file(text), "exclude")
    assert read(file(text.replace(", NaN", "")), "exclude") == ["7>8"] * 20 + ["ann>bob"]


@pytest.mark.parametrize("beside", ["", ', "risk": NaN'])
@pytest.mark.parametrize(
    ("row", "name", "expected"),
    [
        ('"user_id": 7.0', "hide", ["7"]),
        ('"user_id": "2.0"', "hide", ["2.0"]),
        ('"user_id": 18446744073709551615', "hide", ["18446744073709551615"]),
        ('"user_id": 7, "place": [[1, 2], [3]]', "hide", ["7"]),
        ('"user": 7, "blocked": [9223372036854775809]', "exclude", ["7>9223372036854775809"]),
        ('"user": 7, "blocked": [8.0, 9]', "exclude", ["7>8", "7>9"]),
        ('"user": "2024-01-31", "blocked": ["2024-02-01"]', "exclude", ["2024-01-31>2024-02-01"]),
    ],
)
def test_json_numbers_are_numbers(file, row, beside, name, expected):
    assert read(file(f"{{{row}{beside}}}\n"), name) == expected


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ('{"user_id": 1.2345678901234568e18}', "hide", "floats round"),
        ('{"user_id": 1.5}', "hide", "fraction"),
        ('{"user_id": 7, "user_id": 8}', "hide", "holds large_list"),
        ('{"user": {"id": 7}}', "hide", "holds struct"),
        ('{"user": 7, "blocked": {"id": 8}, "by": 9}', "exclude", "holds struct"),
    ],
)
def test_json_values_that_are_no_ids_stop_the_run(file, text, name, message):
    with pytest.raises(InputError, match=message):
        read(file(text), name)


@pytest.mark.parametrize("first", ['"at": 5', '"blocked": null', '"blocked": [], "note": null'])
def test_a_json_key_may_get_its_first_value_far_down(file, monkeypatch, first):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 64)
    text = f'{{"user": 3, {first}}}\n' * 20 + '{"user": 7, "blocked": [8], "note": {"by": 1}}\n'
    assert read(file(text), "exclude") == ["7>8"]
