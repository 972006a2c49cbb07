import gc
import os
import pickle
import stat
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from mutuals.errors import OutputError, UsageError
from mutuals.storage.stores import Location
from mutuals.write.publish import check_destination, publish
from mutuals.write.staging import replace_folder

EARLIER = {"out/part-r-00000": b"old", "out/part-r-00001": b"old", "out/_SUCCESS": b""}


def write(destination, *parts, inputs=(), overwrite=False, then=lambda: None):
    with publish(str(destination), inputs=inputs, overwrite=overwrite) as out:
        for data in parts:
            with out.open_part() as file:
                file.write(data)
        then()


def interrupt():
    raise KeyboardInterrupt


def test_a_file_is_replaced_only_at_the_end(place):
    place.put({"out.gz": b"old"})
    during = {}
    write(f"{place.url}/out.gz", b"new", then=lambda: during.update(place.files()))
    assert during["out.gz"] == b"old"
    assert place.files() == {"out.gz": b"new"}


def test_a_folder_gets_parts_and_then_success(place):
    during = {}
    write(f"{place.url}/a/out/", b"x", b"", b"z", then=lambda: during.update(place.files()))
    assert not any(name.endswith("_SUCCESS") for name in during)
    parts = {"part-r-00000": b"x", "part-r-00001": b"", "part-r-00002": b"z", "_SUCCESS": b""}
    assert place.files() == {f"a/out/{name}": data for name, data in parts.items()}


@pytest.mark.parametrize("size", [3, 11 << 20])
@pytest.mark.parametrize("name", ["old.tsv", "new.tsv", "out/"])
def test_a_failure_leaves_what_was_there(place, name, size):
    place.put({"old.tsv": b"old"})
    with pytest.raises(KeyboardInterrupt):
        write(f"{place.url}/{name}", *[bytes(size)] * (1 + name.count("/")), then=interrupt)
    gc.collect()  # a collected upload must not complete itself
    assert place.files() == {"old.tsv": b"old"}


def test_overwrite_replaces_a_whole_result(renaming_place):
    earlier = EARLIER | {"out/.part-r-00000.crc": b"", "out/._SUCCESS.crc": b""}
    renaming_place.put(earlier)
    out = f"{renaming_place.url}/out"
    with pytest.raises(OutputError, match="add --overwrite"):
        write(out, b"new")
    with pytest.raises(KeyboardInterrupt):
        write(out, b"new", overwrite=True, then=interrupt)
    assert renaming_place.files() == earlier
    write(out, b"new", overwrite=True)
    assert renaming_place.files() == {"out/part-r-00000": b"new", "out/_SUCCESS": b""}


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("stranger", ["notes.txt", ".git/HEAD", "part-r-00002/keep"])
def test_overwrite_spares_a_folder_with_other_files(renaming_place, stranger, late):
    other = {f"out/{stranger}": b"mine"}
    renaming_place.put(EARLIER if late else EARLIER | other)
    with pytest.raises(OutputError, match="no part of a result"):
        write(f"{renaming_place.url}/out/", b"new", overwrite=True, then=lambda: renaming_place.put(other))
    assert renaming_place.files() == EARLIER | other


def test_s3_refuses_a_full_folder_and_a_missing_bucket(on_s3):
    on_s3.put(EARLIER)
    with pytest.raises(OutputError, match="S3 cannot replace"):
        write(f"{on_s3.url}/out/", b"new", overwrite=True)
    with pytest.raises(OutputError, match="no bucket s3://mistyped"):
        write("s3://mistyped/out.tsv", b"new")
    assert on_s3.files() == EARLIER


def test_other_processes_write_numbered_parts_and_may_retry(place):
    def attempt(staging, number, data, then=lambda: None):
        with staging.write_part(number, ".gz") as file:
            file.write(data)
            then()

    with publish(f"{place.url}/out/", inputs=(), overwrite=False) as out:
        staging = pickle.loads(pickle.dumps(out.staging))
        attempt(staging, 1, b"first try")
        attempt(staging, 1, b"b")
        attempt(staging, 0, b"a")
        with pytest.raises(KeyboardInterrupt):
            attempt(staging, 0, b"half", interrupt)
    assert place.files() == {"out/part-r-00000.gz": b"a", "out/part-r-00001.gz": b"b", "out/_SUCCESS": b""}


@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("a.txt", "a.txt"),
        ("out/../a.txt", "*.txt"),
        ("out/", "out"),
        ("out/", "out/part-r-00001"),
        ("out/part-r-00000", "out"),
        ("out/new.tsv", "out"),
        ("out/deep/er/", "o*"),
    ],
)
def test_never_an_input(place, output, source):
    place.put(EARLIER | {"a.txt": b"1 2"})
    with pytest.raises(UsageError, match="the input"):
        check_destination(f"{place.url}/{output}", inputs=[f"{place.url}/{source}"], overwrite=True)


def test_never_an_input_under_another_name(local):
    local.put({"a.txt": b"1 2"})
    (local.path / "soft").symlink_to("a.txt")
    (local.path / "hard").hardlink_to(local.path / "a.txt")
    (local.path / "in").mkdir()
    (local.path / "in/part-0").symlink_to("../a.txt")
    for output, source in [("soft", "a.txt"), ("a.txt", "soft"), ("hard", "a.txt"), ("a.txt", "in")]:
        with pytest.raises(UsageError, match="would replace the input"):
            write(local.path / output, b"", inputs=[f"{local.url}/missing", f"{local.url}/{source}"])
    with pytest.raises(UsageError, match="would replace the input"):
        write(local.path / "a.txt", b"", inputs=[f"sqlite:///{local.url}/a.txt"])


def test_a_hidden_name_inside_an_input_folder_is_allowed(local):
    write(local.path / "_out.tsv", b"new", inputs=[local.url, "sql:SELECT a[1], * FROM t", "-"])
    assert local.files() == {"_out.tsv": b"new"}


def test_a_link_is_followed_and_permissions_are_kept(local):
    local.put(EARLIER | {"real": b"old"})
    for name, mode in (("real", 0o640), ("out", 0o750)):
        (local.path / name).chmod(mode)
        link = local.path / f"to-{name}"
        link.symlink_to(name)
        write(link, b"new", overwrite=True)
        assert link.is_symlink()
        assert stat.S_IMODE(link.stat().st_mode) == mode
    assert local.files()["real"] == local.files()["out/part-r-00000"] == b"new"


@pytest.mark.parametrize("name", ["real", "out"])
def test_a_local_acl_is_kept(local, name):
    local.put(EARLIER | {"real": b"old"})
    # As Linux stores it: the owner and user 1234 may do anything, the group and others nothing.
    entries = [(0x01, 7, -1), (0x02, 7, 1234), (0x04, 0, -1), (0x10, 7, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(local.path / name, "system.posix_acl_access", acl)
    except (AttributeError, OSError):
        pytest.skip("this file system has no ACLs")
    write(local.path / name, b"new", overwrite=True)
    assert os.getxattr(local.path / name, "system.posix_acl_access") == acl


@pytest.mark.parametrize("name", ["real", "out"])
def test_hdfs_keeps_owner_group_mode_and_acl(on_hdfs, name):
    from hdfs_native import AclEntry

    on_hdfs.put(EARLIER | {"real": b"old"})
    client, path = on_hdfs.client, f"{on_hdfs.path}/{name}"
    client.set_owner(path, "ann", "analysts")
    client.set_permission(path, 0o700)
    client.modify_acl_entries(path, [AclEntry("user", "access", "r-x", "bob")])
    write(f"{on_hdfs.url}/{name}", b"new", overwrite=True)
    after = client.get_acl_status(path)
    assert (after.owner, after.group, after.permission) == ("ann", "analysts", 0o750)
    assert [(entry.name, entry.permissions) for entry in after.entries] == [("bob", "r-x"), (None, "---")]


def test_s3_uploads_keep_within_memory_and_the_part_limit(on_s3, monkeypatch):
    from mutuals.storage import s3

    monkeypatch.setattr(s3, "MAX_QUEUED_BYTES", s3.PART_BYTES)
    monkeypatch.setattr(s3, "MAX_FILE_BYTES", 6 * s3.PART_BYTES)
    before, part = pa.total_allocated_bytes(), bytes(s3.PART_BYTES)
    with publish(f"{on_s3.url}/out", inputs=(), overwrite=False) as out:
        for _ in range(6):
            out.open_part().write(part)
        assert pa.total_allocated_bytes() - before < 3 * s3.PART_BYTES
    # The tag ends in the number of parts, which shows that Arrow's are still of this size.
    assert on_s3.client.open_input_file(f"{on_s3.path}/out").metadata()["ETag"].endswith(b'-6"')
    with pytest.raises(OutputError, match="split it with --parts"):
        write(f"{on_s3.url}/more", 6 * part + b"!")


def test_an_empty_folder_is_filled_where_it_stands(local, monkeypatch):
    monkeypatch.chdir(local.path)
    write(".", b"new")
    assert sorted(os.listdir()) == ["_SUCCESS", "part-r-00000"]
    with pytest.raises(OutputError, match="the current folder"):
        write(".", b"new", overwrite=True)


def test_devices_pipes_and_descriptors_are_written_in_place(local):
    write(os.devnull, b"gone")
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)
    os.mkfifo(fifo := local.path / "fifo")
    with ThreadPoolExecutor() as pool:
        heard = pool.submit(fifo.read_bytes)
        write(fifo, b"rows")
    assert heard.result() == b"rows"
    local.put({"log": b"old "})
    with (local.path / "log").open("ab") as log:
        write(f"/dev/fd/{log.fileno()}", b"new")
    assert local.files() == {"log": b"old new"}


@pytest.mark.parametrize(
    ("name", "message"), [("a/", "is a file"), ("a/b", "no folder"), ("x/b", "no folder")]
)
def test_a_bad_place_is_refused_up_front(local, name, message):
    local.put({"a": b""})
    with pytest.raises(OutputError, match=message):
        check_destination(f"{local.url}/{name}", inputs=(), overwrite=True)


def test_old_leftovers_of_killed_runs_are_cleared(local):
    old, recent, foreign = (f".{name}.mutuals-staging" for name in ("out.1", "out.2", "other.3"))
    local.put(dict.fromkeys((old, recent, foreign), b"half"))
    for name in (old, foreign):
        os.utime(local.path / name, (0, time.time() - 25 * 3600))
    write(local.path / "out", b"new")
    assert set(local.files()) == {recent, foreign, "out"}


def test_a_swap_that_fails_halfway_puts_the_earlier_result_back(local):
    local.put(EARLIER)
    folder = Location.parse(local.url)
    with pytest.raises(FileNotFoundError):
        replace_folder(folder.store, folder / "lost", folder / "out")
    assert local.files() == EARLIER
