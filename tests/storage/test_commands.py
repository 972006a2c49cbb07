"""Whole jobs, from each kind of place to each kind of place."""

import gzip
import io
import os
import subprocess
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mutuals.cli.main import run
from tests.storage.places import MUTUALS

FRIENDS = "CREATE TABLE friends (a bigint, b bigint); INSERT INTO friends VALUES (1, 2), (2, 3), (3, 4);"


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def test_text_parts_to_a_result_folder(place):
    place.put({"in/part-0": b"1 2\n2 3\n", "in/part-1": b"", "in/part-2.gz": gzip.compress(b"3 4\n")})
    assert (
        run(["pairs", f"{place.url}/in", "--format", "hadoop", "--parts", "2", "-o", f"{place.url}/out/"])
        == 0
    )
    result = {name: data for name, data in place.files().items() if not name.startswith("in/")}
    assert result == {"out/part-r-00000": b"1\t3\n", "out/part-r-00001": b"2\t4\n", "out/_SUCCESS": b""}


def test_partitioned_parquet_to_a_parquet_file(place, capsys):
    place.put(
        {
            "t/status=accepted/0.parquet": parquet(a=[1, 2, 3], b=[2, 3, 4]),
            "t/status=pending/0.parquet": parquet(a=[1], b=[3]),
        }
    )
    command = ["pairs", f"{place.url}/t", "-o", f"{place.url}/out.parquet"]
    assert run(command) == 1
    assert "--where" in capsys.readouterr().err
    assert run([*command, "--where", "status=accepted"]) == 0
    result = pq.read_table(pa.BufferReader(place.files()["out.parquet"]))
    assert result.to_pydict() == {"user_a": [1, 2], "user_b": [3, 4]}


@pytest.mark.parametrize("name", ["out.tsv", "out.tsv.zst"])
def test_every_byte_value_arrives(place, name):
    place.put({"in": "Zoë 2\n2 美玲\n".encode()})
    assert run(["pairs", f"{place.url}/in", "--no-output-header", "-o", f"{place.url}/{name}"]) == 0
    written = pa.input_stream(pa.py_buffer(place.files()[name]), "zstd" if name.endswith("zst") else None)
    assert written.read().decode() == "Zoë\t美玲\n"


def command_under(variables, *arguments):
    """In a process of its own, since a client reads its variables once."""
    return subprocess.run([*MUTUALS, *arguments], env=os.environ | variables, capture_output=True, text=True)


def test_hadoop_variables_choose_the_cluster_and_the_user(hdfs, on_hdfs, tmp_path):
    on_hdfs.put({"in": b"1 2\n2 3\n"})
    setting = f"<property><name>fs.defaultFS</name><value>{hdfs.url}</value></property>"
    (tmp_path / "core-site.xml").write_text(f"<configuration>{setting}</configuration>")
    variables = {"HADOOP_CONF_DIR": str(tmp_path), "HADOOP_USER_NAME": "guest"}
    job = ["pairs", f"hdfs://{on_hdfs.path}/in", "-o"]
    assert "would replace the input" in command_under(variables, *job, f"{on_hdfs.url}/in").stderr
    folder = on_hdfs.client.get_file_info(on_hdfs.path)
    owners = f"{folder.owner}:{folder.group}"
    refusal = command_under(variables, *job, f"hdfs://{on_hdfs.path}/out/").stderr
    assert refusal.splitlines()[-1].endswith(
        f'out: Permission denied: user=guest, access=WRITE, inode="{on_hdfs.path}":{owners}:drwxr-xr-x'
    )


@pytest.mark.parametrize(("umask", "modes"), [("027", [0o750, 0o640]), ("u=rwx,g=,o=", [0o700, 0o600])])
def test_hadoops_umask_holds_in_a_folder_that_cannot_be_listed(on_hdfs, tmp_path, friends, umask, modes):
    setting = f"<property><name>fs.permissions.umask-mode</name><value>{umask}</value></property>"
    (tmp_path / "core-site.xml").write_text(f"<configuration>{setting}</configuration>")
    on_hdfs.client.set_permission(on_hdfs.path, 0o733)
    variables = {"HADOOP_CONF_DIR": str(tmp_path), "HADOOP_USER_NAME": "guest"}
    assert command_under(variables, "pairs", friends, "-o", f"{on_hdfs.url}/out/").returncode == 0
    made = [on_hdfs.client.get_file_info(f"{on_hdfs.path}/{name}") for name in ("out", "out/part-r-00000")]
    assert [status.permission for status in made] == modes


def test_a_wrong_s3_key_gets_one_line(on_s3):
    done = command_under({"AWS_SECRET_ACCESS_KEY": "hunter2"}, "pairs", f"{on_s3.url}/in")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "ACCESS_DENIED" in line
    assert "hunter2" not in line


@pytest.mark.parametrize("data", [b"# nothing\n", gzip.compress(b"1 2\n2 3\n" * 99)[:-9]])
def test_bad_input_leaves_the_earlier_result(local, data):
    local.put(files := {"in": data, "out": b"earlier"})
    assert run(["pairs", f"{local.url}/in", "-o", f"{local.url}/out"]) == 1
    assert local.files() == files


def test_a_rule_file_is_an_input(local, capsys):
    local.put(files := {"in": b"1 2\n2 3\n", "blocks": b"1 3\n"})
    assert (
        run(["pairs", f"{local.url}/in", "--exclude", f"{local.url}/blocks", "-o", f"{local.url}/blocks"])
        == 2
    )
    assert "would replace the input" in capsys.readouterr().err
    assert local.files() == files


def test_table_to_table(db, capsys):
    db.run(FRIENDS)
    command = ["pairs", db.url, "--table", "friends", "-o", db.other_url, "--output-table"]
    assert run([*command, "out"]) == 0
    assert db.lines("SELECT * FROM out") == ["1|3", "2|4"]
    assert run([*command, "out"]) == 1
    assert run([*command, "friends", "--overwrite"]) == 2
    assert run([*command, "out", "--overwrite", "--exclude", "sql:SELECT * FROM out"]) == 2
    assert run([*command, "out", "--overwrite", "--exclude", "SQL:SELECT * FROM out"]) == 2
    assert capsys.readouterr().err.count("is an input") == 3
    assert run([*command, "out", "--overwrite", "--exclude", "sql:SELECT 1, 3"]) == 0
    assert db.lines("SELECT * FROM out") == ["2|4"]


def test_uuids_from_postgres_to_postgres(pg, capsys):
    ann, bob, cy = (UUID(int=number) for number in (0xA, 0xB, 0xC))
    pg.run(f"CREATE TABLE f (a uuid, b uuid); INSERT INTO f VALUES ('{ann}', '{bob}'), ('{bob}', '{cy}')")
    command = ["recommend", pg.url, "--table", "f", "--explain", "1", "-o", pg.url, "--output-table", "out"]
    assert run(command) == 0
    joined = "SELECT out.* FROM out JOIN f ON user_id = a AND via[1] = b"
    assert pg.lines(joined) == [f"{ann}|{cy}|1|1|{{{bob}}}"]
    assert "s3cret" not in capsys.readouterr().err
