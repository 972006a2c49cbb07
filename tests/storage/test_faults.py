"""A full disk, a kill and a lost server, each for real, in the middle of a write."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pyarrow as pa
import pytest

from mutuals.errors import InputError, OutputError
from mutuals.storage import remote
from mutuals.storage.database import Database
from mutuals.storage.locations import find_files
from mutuals.write.database import write_table
from mutuals.write.publish import publish
from tests.storage.places import MUTUALS

EARLIER = {"old.tsv": b"old", "out/part-r-00000": b"old", "out/_SUCCESS": b""}
# More than one part of an upload to S3.
CHUNK = bytes(11 << 20)
OLD_TABLE = "CREATE TABLE out (user_a bigint, user_b bigint); INSERT INTO out VALUES (8, 9);"


def visible(place):
    return {name: data for name, data in place.files().items() if not name.startswith(".")}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def star(tmp_path_factory):
    """It has 200 million pairs, so a job on it is still writing when the fault comes."""
    path = tmp_path_factory.mktemp("star") / "star.txt"
    path.write_text("".join(f"0 {friend}\n" for friend in range(1, 20_001)))
    return path


@contextmanager
def running(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("output", ["old.tsv", "out/", "new.db --output-table t"])
def test_a_full_disk(tmp_path, star, output, request):
    if "table" in output:
        request.getfixturevalue("lite")
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mkdir -p disk; mount -t tmpfs -o size=256k tmpfs disk; cd disk"
    if sys.platform != "linux" or subprocess.run([*private, mount], cwd=tmp_path).returncode:
        pytest.skip("this system lets no test mount a small disk of its own")
    script = f"""{mount}
        mkdir out; printf old > old.tsv; printf old > out/part-r-00000; touch out/_SUCCESS
        "$@" -k 20 --overwrite -o {output} || echo $?
        cp -r . ../after
    """
    command = [*private, script, "sh", *MUTUALS, "recommend", star]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "1\n"
    assert done.stderr.endswith(("No space left on device\n", "disk is full\n")), done.stderr
    after = tmp_path / "after"
    assert {str(f.relative_to(after)): f.read_bytes() for f in after.rglob("*") if f.is_file()} == EARLIER


@pytest.mark.parametrize(("output", "how"), [("old.tsv", signal.SIGKILL), ("out/", signal.SIGTERM)])
def test_a_killed_command(local, star, output, how):
    local.put(EARLIER)
    with running([*MUTUALS, "pairs", star, "--overwrite", "-o", f"{local.url}/{output}"]) as job:
        wait_for(lambda: any(file.stat().st_size > 1 << 16 for file in local.path.rglob("*")))
        job.send_signal(how)
        assert job.wait() != 0
    assert (visible(local) if how == signal.SIGKILL else local.files()) == EARLIER


@pytest.mark.parametrize("ending", ["os.kill(os.getpid(), 9)", "sys.exit(9)"])
def test_a_process_that_ends_mid_write(place, ending):
    place.put(EARLIER)
    folder = "new/" if place.url.startswith("s3:") else "out/"
    script = f"""if True:
        import os, sys
        from mutuals.write.publish import publish
        with publish("{place.url}/old.tsv", inputs=(), overwrite=True) as file:
            with publish("{place.url}/{folder}", inputs=(), overwrite=True) as folder:
                for out in (file, folder):
                    out.open_part().write(bytes({len(CHUNK)}))
                {ending}
    """
    assert abs(subprocess.run([sys.executable, "-c", script]).returncode) == 9
    assert visible(place) == EARLIER


@pytest.mark.parametrize(("renames", "survivor"), [(1, b"old"), (2, b"killed")])
def test_the_next_run_mends_a_kill_between_renames(renaming_place, renames, survivor):
    renaming_place.put(EARLIER)
    out = f"{renaming_place.url}/out"
    script = f"""if True:
        import itertools, os
        from mutuals.storage.stores import Location
        from mutuals.write.publish import publish
        store, done = Location.parse("{out}").store, itertools.count(1)
        rename = store.rename
        store.rename = lambda *paths: rename(*paths) or next(done) < {renames} or os.kill(os.getpid(), 9)
        store.exchange = lambda *paths: False  # as on NFS
        with publish("{out}", inputs=(), overwrite=True) as folder:
            folder.open_part().write(b"killed")
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert any(name.startswith("out.earlier-") for name in renaming_place.files())
    with publish(out, inputs=(), overwrite=True) as folder:
        assert renaming_place.files()["out/part-r-00000"] == survivor
        folder.open_part().write(b"new")
    assert visible(renaming_place) == EARLIER | {"out/part-r-00000": b"new"}


@pytest.mark.parametrize("present", [EARLIER, {}])
def test_a_dated_copy_beside_the_result_is_left_alone(renaming_place, present):
    copy = {"out.earlier-20240131/part-r-00000": b"kept", "out.earlier-20240131/_SUCCESS": b""}
    renaming_place.put(present | copy)
    with publish(f"{renaming_place.url}/out/", inputs=(), overwrite=True) as folder:
        folder.open_part().write(b"new")
    assert visible(renaming_place).items() >= (copy | {"out/part-r-00000": b"new"}).items()


@contextmanager
def brought_back(server, process):
    try:
        yield
    finally:
        process.kill()
        process.start()
        server.wait()


def write_through(fault, url):
    with publish(url, inputs=(), overwrite=True) as out:
        file = out.open_part()
        file.write(CHUNK)
        fault()
        file.write(CHUNK)


@pytest.mark.parametrize("node", ["namenode", "datanode"])
def test_a_lost_hdfs_node(hdfs, on_hdfs, node):
    on_hdfs.put(EARLIER)
    process = getattr(hdfs, node)
    with brought_back(hdfs, process), pytest.raises(OutputError, match="cannot write hdfs://"):
        write_through(process.kill, f"{on_hdfs.url}/out/")
    files = find_files([f"{on_hdfs.url}/out", f"{on_hdfs.url}/out/_SUCCESS"])
    assert [file.open().read() for file in files] == [b"old", b""]


def test_a_silent_server_is_given_up_on(hdfs, on_hdfs, monkeypatch):
    monkeypatch.setattr(remote, "PATIENCE_SECONDS", 0.2)
    with hdfs.namenode.frozen(), pytest.raises(InputError, match="did not answer"):
        find_files([on_hdfs.url])


def test_a_lost_s3_server(s3, on_s3):
    on_s3.put(EARLIER)
    with brought_back(s3, s3.process), pytest.raises(OutputError, match="cannot write s3://"):
        write_through(s3.process.kill, f"{on_s3.url}/old.tsv")
    assert on_s3.files() == EARLIER


def stall_inserts(pg):
    """From here on, a job stops after it has deleted the old rows and inserted the new."""
    pg.run(f"""{OLD_TABLE}
        CREATE FUNCTION stall() RETURNS trigger AS 'BEGIN PERFORM pg_sleep(60); END' LANGUAGE plpgsql;
        CREATE TRIGGER stall AFTER INSERT ON out EXECUTE FUNCTION stall();
    """)
    sleepers = f"SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = '{pg.name}'"
    return lambda: pg.lines(sleepers)


def test_a_lost_postgres_server(pg):
    stalled = stall_inserts(pg)
    rows = pa.table({"user_a": [1], "user_b": [2]}).to_reader()
    with ThreadPoolExecutor() as pool, Database(pg.url) as database:
        reading = database.read("SELECT generate_series(1, 100000000)")
        writing = pool.submit(write_table, rows, pg.url, "out", overwrite=True)
        with brought_back(pg.server, pg.server.process):
            wait_for(stalled)
            assert pg.lines("TABLE out") == ["8|9"]
        assert isinstance(writing.exception(), OutputError)
        with pytest.raises(InputError, match="cannot read postgresql://"):
            reading.read_all()
    assert pg.lines("TABLE out") == ["8|9"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_command_killed_in_its_transaction(pg, how):
    stalled = stall_inserts(pg)
    source = [pg.url, "--query", "VALUES (1, 2), (2, 3)"]
    with running([*MUTUALS, "pairs", *source, "-o", pg.url, "--output-table", "out", "--overwrite"]) as job:
        wait_for(stalled)
        job.send_signal(how)
        assert job.wait(20) == (-how if how == signal.SIGKILL else 128 + how)
    assert pg.lines("TABLE out") == ["8|9"]
