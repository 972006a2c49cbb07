import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Timer
from uuid import UUID

import pyarrow as pa
import pytest

from mutuals.errors import OutputError, UsageError
from mutuals.storage.database import Database
from mutuals.write.database import check_table, write_table
from mutuals.write.inputs import DatabaseInput

ANN, BOB = UUID(int=0xA), UUID(int=0xB)
OLD = "CREATE TABLE out (user_a bigint, user_b bigint); INSERT INTO out VALUES (8, 9);"


def write(db, columns=None, *, table="out", then=lambda: None, overwrite=True, **options):
    rows = pa.table(columns or {"user_a": [1, 3], "user_b": [2, 4]})

    def batches():
        yield from rows.to_batches(max_chunksize=1)
        then()

    reader = pa.RecordBatchReader.from_batches(rows.schema, batches())
    write_table(reader, db.url, table, overwrite=overwrite, **options)


def rows_of(db, table="out"):
    return db.lines(f"SELECT * FROM {table} ORDER BY 1")


def test_a_new_table_keeps_its_values_and_its_name(db):
    columns = {
        "user_id": pa.array(["007", "o'好"], pa.large_string()),
        "candidate_id": pa.array([2**64 - 1, 0], pa.uint64()),
        "rank": pa.array([1, 2**32 - 1], pa.uint32()),
        "score": [0.1 + 0.2, 1.5],
    }
    write(db, columns, table='my "best"; --', overwrite=False)
    expected = [f"007|{2**64 - 1}|1|{0.1 + 0.2}", f"o'好|0|{2**32 - 1}|1.5"]
    assert rows_of(db, '"my ""best""; --"') == expected


def test_rows_are_replaced_in_one_step_and_the_table_survives(db):
    db.run(
        "CREATE TABLE out (user_b int, made text DEFAULT 'today', user_a int);"
        "CREATE INDEX quick ON out (user_a);"
        "CREATE VIEW shown AS SELECT user_a, made FROM out; INSERT INTO out VALUES (9, 'once', 8)"
    )
    with pytest.raises(OutputError, match="add --overwrite"):
        write(db, overwrite=False)
    during = []
    with Database(db.url) as earlier_reader:
        write(db, then=lambda: during.extend(rows_of(db, "shown")))
        assert earlier_reader.read(table="shown").read_all()["user_a"].to_pylist() == [8]
    assert during == ["8|once"]
    assert rows_of(db, "shown") == ["1|today", "3|today"]
    db.run("DROP INDEX quick")


def test_many_rows_arrive_once_each(db):
    count = 400_001
    rows = pa.table({"user_a": pa.arange(0, count)})
    write_table(rows.to_reader(150_000), db.url, "out", overwrite=False)
    assert db.lines("SELECT count(*), sum(user_a) FROM out") == [f"{count}|{count * (count - 1) // 2}"]


def test_an_empty_result_empties_the_table(db):
    db.run(OLD)
    for table in ("out", "new"):
        write(db, dict.fromkeys(("user_a", "user_b"), pa.array([], pa.int64())), table=table)
        assert rows_of(db, table) == []


def test_a_failed_job_or_insert_keeps_the_old_rows(db):
    db.run(OLD + "CREATE UNIQUE INDEX once ON out (user_a)")
    with pytest.raises(ZeroDivisionError):
        write(db, then=lambda: 1 / 0)
    with pytest.raises(OutputError, match=r"(?i)unique"):
        write(db, {"user_a": [1, 1], "user_b": [2, 3]})
    assert rows_of(db) == ["8|9"]


@pytest.mark.parametrize("columns", [["user_a"], ["user_a", "user_b", "mutual"]])
def test_other_columns_are_refused(db, columns):
    db.run(OLD)
    with pytest.raises(OutputError, match="has the columns user_a, user_b, but"):
        write(db, {name: [1] for name in columns})
    assert rows_of(db) == ["8|9"]


def test_a_column_may_convert_ids_but_not_change_them(db):
    db.run(OLD)
    write(db, {"user_a": ["7"], "user_b": ["5"]})
    with pytest.raises(OutputError, match="would change the id '007'"):
        write(db, {"user_a": ["7", "007"], "user_b": ["1", "2"]})
    assert rows_of(db) == ["7|5"]


def table_of(db, column, kind):
    """A table of one column, with one old row."""
    if db.url.startswith("postgres"):
        db.run("""
            CREATE DOMAIN whole AS int; CREATE DOMAIN short AS varchar(4);
            CREATE DOMAIN rough AS numeric(3, 2); CREATE DOMAIN exact AS numeric;
            CREATE TYPE "My kind" AS ENUM ('ann');
            SELECT current_database() \\gset
            ALTER DATABASE :current_database SET extra_float_digits = 0
        """)
    db.run(f"CREATE TABLE out ({column} {kind}); INSERT INTO out VALUES (NULL)")


def on_postgres(*cases):
    return [pytest.param("pg", *case, marks=pytest.mark.servers) for case in cases]


@pytest.mark.parametrize(
    ("db", "column", "kind", "value"),
    [
        ("lite", "user_id", "STRING", "007"),
        ("lite", "user_id", "DECIMAL(30)", "1e3"),
        ("lite", "user_id", "INT", str(2**64 - 1)),
        ("lite", "user_id", "DOUBLE", 2**53 + 1),
        *on_postgres(
            ("score", "integer", 1.5),
            ("score", "bigint", 0.25),
            ("score", "whole", 2.5),
            ("score", "short", 0.125),
            ("mutual", "real", 2**24 + 1),
            ("mutual", "numeric(2,-1)", 12),
            ("rank", "short", 12345),
            ("user_id", "double precision", 2**53 + 1),
            ("user_id", "numeric", "007"),
            ("user_id", "short", "annie"),
            ("user_id", "name", "a" * 64),
            ("user_id", "uuid", str(ANN).upper()),
        ),
    ],
    indirect=["db"],
)
def test_a_type_that_would_change_a_value_is_refused(db, column, kind, value):
    table_of(db, column, kind)
    with pytest.raises(OutputError) as refusal:
        write(db, {column: [value]})
    assert str(refusal.value).startswith(f"column {column} is {kind}, which would change")
    assert str(value) in str(refusal.value)
    assert db.lines(f"SELECT count(*), count({column}) FROM out") == ["1|0"]


@pytest.mark.parametrize(
    ("db", "column", "kind", "value", "stored"),
    [
        ("lite", "score", "INTEGER", 0.1 + 0.2, "0.30000000000000004"),
        ("lite", "score", "NUMERIC(3, 2)", 0.125, "0.125"),
        ("lite", "score", "TEXT", 0.1 + 0.2, "0.30000000000000004"),
        ("lite", "rank", "REAL", 3, "3.0"),
        ("lite", "user_id", "VARCHAR(2)", "007", "007"),
        *on_postgres(
            ("score", "real", 1 / 3, "0.333333"),
            ("score", "numeric(4, 3)", 1 / 3, "0.333"),
            ("score", "rough", 1 / 3, "0.33"),
            ("score", "numeric", 0.1 + 0.2, "0.30000000000000004"),
            ("score", "exact", 0.1 + 0.2, "0.30000000000000004"),
            ("score", "text", 0.1 + 0.2, "0.30000000000000004"),
            ("score", "integer", 2.0, "2"),
            ("mutual", "numeric(5, 2)", 3, "3.00"),
            ("rank", "smallint", 3, "3"),
            ("via", "varchar(3)[]", ["007"], "{007}"),
            ("user_id", '"My kind"', "ann", "ann"),
        ),
    ],
    indirect=["db"],
)
def test_a_value_is_stored_as_it_is_or_at_the_precision_of_a_score_column(db, column, kind, value, stored):
    table_of(db, column, kind)
    write(db, {column: [value]})
    assert rows_of(db) == [stored]


def test_a_numeric_column_may_not_round_an_id(pg):
    pg.run("CREATE TABLE out (user_id numeric(20, -2))")
    with pytest.raises(OutputError, match=r"numeric\(20,-2\), which would change the id '123'"):
        write(pg, {"user_id": pa.array([123], pa.uint64())})


@pytest.mark.parametrize(
    "reading",
    [
        {"table": "OUT"},
        {"table": "outer_view"},
        {"queries": ["select 1, 2", "select * from other where a in (select user_a from out);"]},
        {"queries": ["with x as (select count(*) from outer_view) select * from x"]},
    ],
)
def test_never_the_input(db, reading):
    db.run(OLD + "CREATE VIEW v AS SELECT * FROM out; CREATE VIEW outer_view AS SELECT * FROM v;")
    db.run("CREATE TABLE other (a int, b int)")
    with pytest.raises(UsageError, match="is an input"):
        write(db, reads=[DatabaseInput(db.other_url, **reading)])
    with pytest.raises(OutputError, match="not a plain table"):
        write(db, table="v")
    assert rows_of(db) == ["8|9"]
    write(db, reads=[DatabaseInput(db.other_url, "other", ["select a as \"out\", 'out' from other"])])
    assert rows_of(db) == ["1|2", "3|4"]


def test_never_the_input_through_functions_or_partitions(pg):
    pg.run("""
        CREATE SCHEMA app; CREATE TABLE app.whole (user_a int, user_b int) PARTITION BY HASH (user_a);
        CREATE TABLE out PARTITION OF app.whole FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE FUNCTION links() RETURNS SETOF app.whole
            AS 'BEGIN RETURN QUERY TABLE out; END' LANGUAGE plpgsql;
        CREATE VIEW v AS SELECT * FROM links();
    """)
    for source, target in (("v", "out"), ("app.whole", "out"), ("out", "app.whole")):
        with pytest.raises(UsageError, match="is an input"):
            check_table(pg.url, target, overwrite=True, reads=[DatabaseInput(pg.url, source)])


def test_the_same_name_in_another_database_is_no_input(pg, lite):
    pg.run(OLD)
    lite.run(OLD)
    write(pg, reads=[DatabaseInput(lite.url, "out")])
    assert rows_of(pg) == ["1|2", "3|4"]


def uuid_rows():
    ids = pa.array([ANN.bytes, BOB.bytes], pa.uuid())
    return {"user_id": ids, "via": pa.ListArray.from_arrays([0, 2, 2], ids)}


def test_uuids_stay_uuids_and_grants_survive(pg):
    write(pg, uuid_rows())
    pg.run("GRANT SELECT ON out TO pg_monitor")
    write(pg, uuid_rows())
    assert rows_of(pg) == [f"{ANN}|{{{ANN},{BOB}}}", f"{BOB}|{{}}"]
    facts = "pg_typeof(user_id), pg_typeof(via), has_table_privilege('pg_monitor', 'out', 'SELECT')"
    assert pg.lines(f"SELECT DISTINCT {facts} FROM out") == ["uuid|uuid[]|t"]


def test_postgres_does_not_cut_an_id_short(pg):
    pg.run("CREATE TABLE out (user_a varchar(3), user_b char(3))")
    write(pg, {"user_a": ["ann"], "user_b": ["bo"]})
    with pytest.raises(OutputError, match="too long"):
        write(pg, {"user_a": ["annie"], "user_b": ["bo"]})
    assert rows_of(pg) == ["ann|bo "]


def test_two_jobs_at_once_leave_one_result(pg):
    pg.run(OLD)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: write(pg), range(8)))
    assert rows_of(pg) == ["1|2", "3|4"]


def test_foreign_keys_hold(db):
    db.run("""
        CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (1), (3), (8);
        CREATE TABLE out (user_a int PRIMARY KEY REFERENCES users, user_b int); INSERT INTO out VALUES (8, 9);
        CREATE TABLE clicks (user_a int REFERENCES out ON DELETE CASCADE); INSERT INTO clicks VALUES (8);
    """)
    with pytest.raises(OutputError, match=r"(?i)foreign key"):
        write(db, {"user_a": [5], "user_b": [6]})
    assert rows_of(db, "clicks") == ["8"]
    write(db)
    assert rows_of(db, "clicks") == []


def test_postgres_takes_any_name_that_it_can_hold(pg):
    for table in ("mutuals_stage", "好" * 21):
        write(pg, table=table)
        assert rows_of(pg, table) == ["1|2", "3|4"]
    with pytest.raises(UsageError, match="at most 63 bytes"):
        write(pg, table="public." + "好" * 21 + "2")


@pytest.mark.parametrize("other", ["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN; SELECT * FROM out"])
def test_sqlite_waits_for_a_lock_until_ctrl_c(lite, other):
    lite.run("PRAGMA journal_mode = DELETE;" + OLD)
    with ThreadPoolExecutor() as pool, lite.held(other):
        Timer(0.4, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            write(lite, {"user_a": [5], "user_b": [6]})
        writing = pool.submit(write, lite)
        assert not wait([writing], 0.7).done
    writing.result()
    assert rows_of(lite) == ["1|2", "3|4"]


def test_sqlite_holds_uuids_as_text_and_lists_as_json(lite):
    write(lite, uuid_rows())
    assert rows_of(lite) == [f'{ANN}|["{ANN}","{BOB}"]', f"{BOB}|[]"]
    via = [['a"\\\n', "b"], ["c"]]
    write(lite, {"via": via}, table="text")
    assert list(map(json.loads, rows_of(lite, "text"))) == via


def test_a_sqlite_path_that_cannot_be_opened(lite):
    with pytest.raises(OutputError, match="No such file or directory"):
        check_table(f"{lite.path.parent}/gone/a.db", "out", overwrite=False)
    with pytest.raises(OutputError, match="not a file"):
        check_table(str(lite.path.parent), "out", overwrite=False)


def test_a_new_sqlite_file_appears_only_with_the_result(lite):
    lite.path.unlink()
    check_table(lite.url, "out", overwrite=False)
    with pytest.raises(ZeroDivisionError):
        write(lite, then=lambda: 1 / 0)
    assert not lite.path.exists()
    write(lite)
    assert rows_of(lite) == ["1|2", "3|4"]


def test_a_via_column_may_not_change_an_id(pg):
    pg.run("CREATE TABLE out (via bigint[])")
    with pytest.raises(OutputError, match="007"):
        write_table(pa.table({"via": [["007"]]}).to_reader(), pg.url, "out", overwrite=True)
