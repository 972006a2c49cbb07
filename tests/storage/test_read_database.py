import traceback
from datetime import date
from urllib.parse import quote
from uuid import UUID

import pyarrow as pa
import pytest

from mutuals.errors import InputError, UsageError
from mutuals.storage.database import Database, is_database_url
from tests.servers.postgres import PASSWORD, USER

ANN = UUID(int=0xA)
MANY = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 70000)"


def read(url, query=None, table=None):
    with Database(url) as database:
        return database.read(query, table).read_all()


def test_what_counts_as_a_database(lite):
    yes = ["postgres://h/d", "postgresql+psycopg2://h/d", "sqlite:///a.db", lite.path]
    no = ["friends.db", "s3://b/a.db", __file__, "-", None, [(1, 2)]]
    assert [is_database_url(source) for source in yes + no] == [True] * len(yes) + [False] * len(no)


def test_tables_and_queries_as_people_type_them(db):
    db.run('CREATE TABLE "Friend Ship" (a bigint, "b""" text); INSERT INTO "Friend Ship" VALUES (1, \'007\')')
    db.run('CREATE VIEW pals AS SELECT * FROM "Friend Ship"')
    for how in (
        {"table": "Friend Ship"},
        {"table": "PALS"},
        {"query": "select * from pals;\n"},
        {"query": "select * from pals -- all"},
        {"query": "with p as (select * from pals) select * from p; -- all"},
        {"query": "select * from pals where ';--' <> ''; -- it's\n/* all; */\n" + "-" * 80},
    ):
        assert read(db.url, **how).to_pylist() == [{"a": 1, 'b"': "007"}]
    assert read(db.url, "select * from pals where a = 0").shape == (0, 2)
    assert [column[0].as_py() for column in read(db.url, "select 1 as id, 2 as id").columns] == [1, 2]


def test_mistakes_get_one_line(db):
    db.run("CREATE TABLE friends (a int, b int)")
    with pytest.raises(UsageError, match=r"needs --table or --query; its tables: friends$"):
        read(db.url)
    with pytest.raises(UsageError, match="not both"):
        read(db.url, "select 1", "friends")
    with pytest.raises(InputError, match=r"no table .friends; DROP TABLE friends.; its tables: friends$"):
        read(db.url, table="friends; DROP TABLE friends")
    with pytest.raises(InputError, match=r"^cannot read [^\n\[]*nope[^\n\[]*$"):
        read(db.url, "select nope from friends")


def test_reads_share_one_snapshot(db):
    db.run("CREATE TABLE a (x int); CREATE TABLE b (x int); INSERT INTO a VALUES (1)")
    with Database(db.url) as database:
        unfinished = database.read(f"{MANY} SELECT i FROM n")
        rows = unfinished.read_next_batch().num_rows
        db.run("INSERT INTO a VALUES (2); INSERT INTO b VALUES (2)")
        a, b = database.read(table="a"), database.read(table="b")
        assert (a.read_all().num_rows, b.read_all().num_rows) == (1, 0)
        assert rows + unfinished.read_all().num_rows == 70000
        late = database.read(table="a")
    with pytest.raises(InputError, match="closed before"):
        late.read_all()


def test_a_query_cannot_write(db):
    db.run("CREATE TABLE t (x int); INSERT INTO t VALUES (1)")
    with pytest.raises(InputError):
        read(db.url, "DELETE FROM t RETURNING x")
    assert db.lines("SELECT x FROM t") == ["1"]


@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        ("7", "'007'", ["7", "007"]),
        ("NULL", "'ann'", [None, "ann"]),
        ("7", "0.5", [7.0, 0.5]),
        ("NULL", str(2**63 - 1), [None, 2**63 - 1]),
        (str(2**53 + 1), "2.0", [str(2**53 + 1), "2"]),
        ("NULL", "x'00ff'", [None, b"\0\xff"]),
    ],
)
def test_sqlite_types_come_from_every_row(lite, usual, last, expected):
    values = read(lite.url, f"{MANY} SELECT CASE WHEN i < 70000 THEN {usual} ELSE {last} END FROM n")[0]
    assert len(values) == 70000
    assert repr([values[0].as_py(), values[-1].as_py()]) == repr(expected)


def test_sqlite_refuses_what_has_no_one_reading(lite):
    with pytest.raises(InputError, match="mixes blobs"):
        read(lite.url, "SELECT x'00' AS id UNION ALL SELECT 'a'")
    with pytest.raises(InputError, match="UTF8"):
        read(lite.url, "SELECT CAST(x'ff' AS TEXT)")


def test_sqlite_is_read_as_it_was_before_a_killed_write(lite):
    lite.run("PRAGMA journal_mode = DELETE; CREATE TABLE t (x); INSERT INTO t VALUES (1)")
    with lite.held("BEGIN; INSERT INTO t VALUES (zeroblob(9000000))"):
        pass
    assert lite.path.with_name(f"{lite.path.name}-journal").exists()
    assert read(lite.url, table="t").to_pydict() == {"x": [1]}


def test_a_missing_sqlite_file_is_not_created(lite):
    with pytest.raises(InputError, match="no such file"):
        read(lite.url + "x", table="t")
    assert not list(lite.path.parent.glob("*x"))


def test_postgres_types_come_out_usable(pg):
    pg.run("CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN person AS uuid")
    expected = {
        f"'{ANN}'::uuid": ANN,
        f"'{ANN}'::person": ANN,
        "NULL::uuid": None,
        f"ARRAY['{ANN}', NULL]::uuid[]": [ANN, None],
        f"ARRAY['{ANN}']::person[]": [ANN],
        "NULL::uuid[]": None,
        "123456789012345678901234567890::numeric": "123456789012345678901234567890",
        "70.00::numeric(6, 2)": "70",
        "'{1.50, 2}'::numeric[]": ["1.5", "2"],
        "'ok'::mood": "ok",
        "'{ok}'::mood[]": ["ok"],
        "'Ann'::citext": "Ann",
        "'ann'::char(9)": "ann",
        "'{a, \"b,c\"}'::varchar[]": ["a", "b,c"],
        "'{1, 2}'::int[]": [1, 2],
        "'[1, 2]'::jsonb": "[1, 2]",
        "'2020-01-02'::date": date(2020, 1, 2),
        "'infinity'::date": date(9999, 1, 1),
        "true": True,
    }
    table = read(pg.url, f"SELECT {', '.join(expected)}, 'infinity'::timestamptz")
    assert [column[0].as_py() for column in table.columns[:-1]] == list(expected.values())
    assert table[0].type == pa.uuid()
    assert table.columns[-1][0].as_py().year >= 9998


def test_a_failure_late_in_a_read_is_an_error(pg):
    with pytest.raises(InputError, match="division by zero"):
        read(pg.url, "SELECT 1 / (3000000 - i) FROM generate_series(1, 3000000) i")


def test_passwords_from_the_environment(pg, monkeypatch, tmp_path):
    url = pg.server.url(pg.name, password=None)
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(InputError, match="no password supplied"):
        read(url, "select 1")
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSWORD", PASSWORD)
        assert read(url, "select 1").num_rows == 1
    (tmp_path / ".pgpass").write_text(f"*:*:*:{USER}:{PASSWORD}\n")
    (tmp_path / ".pgpass").chmod(0o600)
    assert read(url, "select 1").num_rows == 1


def test_a_password_works_escaped_or_not(pg):
    password = "p@ss/w:rd #1?"
    pg.run(f"CREATE ROLE {pg.name} LOGIN PASSWORD '{password}'")
    for typed in (password, quote(password, safe="")):
        assert read(pg.server.url(pg.name, typed).replace(USER, pg.name), "select 1").num_rows == 1


@pytest.mark.parametrize(
    "form",
    [
        "me:{0}@{1}",
        "me:{0}@{0}/{0}@{1}",
        "me:{0}%zz@{1}",
        "me:{0}?a={0}@{1}",
        "me@{1}?password={0}",
        "me@{1}?password={0}%zz",
        "me@{1}?sslmode=bad&password={0}",
        "me:{0}@[{1}",
    ],
)
def test_passwords_stay_out_of_messages(pg, form):
    url = "postgresql://" + form.format("hunter" + "2", f"127.0.0.1:{pg.server.port}/postgres")
    with pytest.raises((InputError, UsageError)) as failure:
        read(url, "select 1")
    assert "hunter2" not in "".join(traceback.format_exception(failure.value))
