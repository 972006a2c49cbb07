import asyncio
import os
import random
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import mutuals
from mutuals.errors import OutputError
from mutuals.state.changes import OPS, Change
from mutuals.state.store import Store
from tests.service.clients import body_of

VERSION_1 = Path(__file__).parent / "version1"


def run_sql(state, statement):
    with closing(sqlite3.connect(state / "state.sqlite")) as database:
        database.executescript(statement)


def edited(state, old, new):
    file = state / "state.sqlite"
    file.write_bytes(file.read_bytes().replace(old, new))


def save(state, *changes):
    """Each change is an op, two people and when it was acknowledged."""
    with closing(Store(state, "friends")) as store:
        for op, a, b, at in changes:
            store.record([Change(OPS[op], a, b, 1.0, at)], at)


@contextmanager
def unprivileged():
    """Root may write anywhere."""
    user = os.getuid()
    os.setresuid(user or 65534, user or 65534, user)
    try:
        yield
    finally:
        os.setresuid(user, user, user)


def test_a_state_of_version_1_opens(serve, friends, state):
    """version1/README.md lists the changes that it holds."""
    shutil.copytree(VERSION_1, state)
    client = serve(friends, state=state)
    assert client.suggested("Ada") == ["Dev", "Zed"]
    assert client.get("/mutual-friends", a="Ada", b="Elif")["mutual_friends"] == ["Bruno"]
    assert client.suggested("Zed") == ["Ada"]
    assert not client.knows("Hugo")
    client.change("undismiss Ada Elif")
    assert client.suggested("Ada") == ["Dev", "Elif", "Zed"]


def test_the_batch_job_reads_the_state_of_a_running_server(club, mutuals, friends, state):
    club.change("befriend Ada Elif", "forget Farid")
    arguments = ("recommend", friends, "--state", state, "--format", "ids", "--user")
    assert mutuals(*arguments, "Ada").out == "Ada\tGreta,美玲\n"
    assert "forgotten" in mutuals(*arguments, "Farid").error
    assert "input" in mutuals(*arguments, "Ada", "-o", state / "lock").error


def test_forget_leaves_the_tombstone_and_no_other_byte(serve, state):
    chance, others = random.Random(1), [f"person-{number}" for number in range(1000)]
    leavers = [f"person-{number}-leaves" for number in range(0, 1000, 2)]
    client = serve([("a", "b")], state=state)
    # Enough, in a random order, for SQLite to split and rewrite its pages many times.
    for _ in range(8):
        ops = chance.choices(["befriend", "befriend", "unfriend", "exclude", "dismiss"], k=1000)
        client.change(*((op, chance.choice(others + leavers), chance.choice(others)) for op in ops))
    client.change(*(("forget", leaver) for leaver in leavers))
    saved = b"".join(file.read_bytes() for file in state.iterdir())
    # A tombstone may stand in the file and in its log. In every other row a second id or a time follows.
    run_sql(state, "PRAGMA wal_checkpoint(TRUNCATE)")
    assert (state / "state.sqlite").read_bytes().count(b"-leaves") == len(leavers)
    assert saved.count(b"-leaves") <= 2 * len(leavers)
    assert not serve([("a", leavers[0])], state=state).knows(leavers[0])


def test_forget_is_not_acknowledged_until_it_has_erased(serve, friends, state, monkeypatch):
    monkeypatch.setattr("mutuals.state.store.READER_SECONDS", 0.05)
    client = serve(friends, state=state)
    client.change("befriend Hugo Ada")
    with closing(sqlite3.connect(state / "state.sqlite")) as reader:
        reader.executescript("BEGIN; SELECT * FROM links")

        async def in_one_sync():
            posts = (
                client.http.post("/changes", json=body_of([each])) for each in ("forget Hugo", "hide Elif")
            )
            return [reply.status_code for reply in await asyncio.gather(*posts)]

        assert client.run(in_one_sync()) == [503, 200]
    client.change("forget Hugo")
    assert not any(b"HugoAda" in file.read_bytes() for file in state.iterdir())


def test_a_full_disk_loses_the_request_whole_and_nothing_else(club, serve, friends, state):
    database = club.service.writer._store._database
    database.execute("PRAGMA max_page_count = 1")
    reply = club.send("befriend Ada Elif", *(f"befriend Hugo new{number}" for number in range(999)))
    assert reply.status_code == 503
    assert "disk is full" in reply.json()["detail"]
    assert club.suggested("Ada") == ["Elif", "Farid", "美玲"]
    database.execute("PRAGMA max_page_count = 100000")
    club.change("dismiss Ada Farid")
    assert serve(friends, state=state).suggested("Ada") == ["Elif", "美玲"]


def test_no_change_is_acknowledged_once_the_state_is_gone(club, state):
    shutil.rmtree(state)
    assert "deleted or replaced" in club.send("befriend Ada Elif").json()["detail"]
    save(state)
    assert club.send("befriend Ada Elif").status_code == 503
    assert club.suggested("Ada")[0] == "Elif"


@pytest.mark.skipif(not hasattr(os, "setresuid"), reason="needs Linux's user ids")
def test_a_read_only_state_serves_the_batch_job_but_no_server():
    links = [("a", "b")]
    with TemporaryDirectory() as folder:
        state = Path(folder)
        save(state, ("befriend", "b", "c", 1.0))
        expected = mutuals.recommend(links, state=state)
        save(state)
        for path, mode in {state / "state.sqlite": 0o444, state / "lock": 0o666, state: 0o555}.items():
            path.chmod(mode)
        with unprivileged():
            assert mutuals.recommend(links, state=state) == expected
            with pytest.raises(OutputError, match="cannot open the state"):
                Store(state, "friends")
    assert expected["candidate_id"].to_pylist() == ["c", "a"]


def test_a_clock_that_is_set_back_loses_nobody(state):
    save(state, ("befriend", "b", "new", 1.8e9), ("befriend", "new", "c", 1.6e9))
    found = mutuals.recommend([("a", "b")], users=["a"], state=state, export_time=1_700_000_000)
    assert found["candidate_id"].to_pylist() == ["new"]


def test_a_new_state_is_announced_and_takes_any_links_until_it_holds_one(serve, friends, state, caplog):
    caplog.set_level("INFO", "mutuals")
    serve(friends, state=state).change("hide Hugo")
    serve(friends, state=state, links="follows").change("follow Ada Hugo")
    assert caplog.text.count("is new") == 1
    with pytest.raises(mutuals.UsageError, match="holds follows"):
        serve(friends, state=state)


def test_a_reader_holds_up_no_change_to_a_state_restored_from_a_compact_copy(state, tmp_path, monkeypatch):
    monkeypatch.setattr("mutuals.state.store.READER_SECONDS", 0)
    save(tmp_path / "old", ("befriend", "b", "c", 1.0))
    state.mkdir()
    run_sql(tmp_path / "old", f"VACUUM INTO '{state / 'state.sqlite'}'")
    with (
        closing(Store(state, "friends")) as store,
        closing(sqlite3.connect(state / "state.sqlite")) as reader,
    ):
        reader.executescript("BEGIN; SELECT * FROM links")
        store.record([Change(OPS["befriend"], "b", "d", 1.0, 2.0)], 2.0)
    assert mutuals.recommend([("a", "b")], users=["a"], state=state)["candidate_id"].to_pylist() == ["c", "d"]


def test_a_folder_whose_name_is_like_a_uri_is_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("file:state"), ("befriend", "b", "c", 1.0))
    assert mutuals.recommend([("a", "b")], state="file:state")["candidate_id"].to_pylist() == ["c", "a"]


def test_an_sqlite_that_could_save_no_link_is_refused_at_the_start(state, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 23, 1))
    with pytest.raises(mutuals.MutualsError, match=r"SQLite 3\.24 or later"):
        Store(state, "friends")
    assert not state.exists()


def test_only_its_owner_may_read_a_state(club, state):
    club.change("dismiss Ada Farid")
    assert {path.stat().st_mode & 0o077 for path in (state, *state.iterdir())} == {0}


@pytest.mark.parametrize(
    ("damage", "flags", "status", "said"),
    [
        (shutil.rmtree, [], 1, "holds no state"),
        (lambda state: run_sql(state, "PRAGMA user_version = 2"), [], 1, "version 2, not 1; upgrade"),
        (lambda state: run_sql(state, "PRAGMA application_id = 0"), [], 1, "not written by mutuals"),
        (lambda state: (state / "state.sqlite").write_text("a b\n" * 99), [], 1, "not a database"),
        (lambda state: (state / "state.sqlite").write_text(""), [], 1, "is damaged"),
        (lambda state: os.truncate(state / "state.sqlite", 9000), [], 1, "malformed"),
        (lambda state: edited(state, b"AdaElif", b"ZoeElif"), [], 1, "is damaged"),
        (lambda state: edited(state, b"CREATE TABLE cuts", b"CREATE \xffABLE cuts"), [], 1, "malformed"),
        (
            lambda state: run_sql(state, "DELETE FROM people; UPDATE links SET a = a || 'x'"),
            [],
            1,
            "is damaged",
        ),
        (lambda state: run_sql(state, "UPDATE people SET id = CAST(id AS BLOB)"), [], 1, "is damaged"),
        (lambda state: run_sql(state, "UPDATE links SET weight = 'heavy'"), [], 1, "is damaged"),
        (lambda state: run_sql(state, "UPDATE links SET weight = -1"), [], 1, "is damaged"),
        (lambda state: run_sql(state, "UPDATE links SET time = 1e999"), [], 1, "is damaged"),
        (str, ["--links", "follows"], 2, "holds friendships"),
        (str, ["--export-time", "2999-01-01"], 2, "in the future"),
    ],
)
def test_a_state_that_does_not_fit_is_refused(mutuals, friends, state, damage, flags, status, said):
    save(state, ("befriend", "Ada", "Elif", 1.0))
    damage(state)
    for command in (["recommend"], ["serve", "--port", "0"])[: 1 + state.exists()]:
        outcome = mutuals(*command, friends, "--state", state, *flags)
        assert outcome.status == status
        assert said in outcome.error
