"""Reading and writing in pieces gives what the local engine gives: rows, bytes, notices and refusals."""

import gzip
import logging
import uuid
from functools import partial
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

import mutuals
from benchmarks.make_graph import write_graph
from mutuals import api, extras
from mutuals.cli.main import run
from mutuals.spark import budget, files, output, splits
from mutuals.storage.locations import find_files
from mutuals.write.options import FORMATS, WriteOptions
from mutuals.write.output import write_results
from mutuals.write.publish import Staging
from tests.spark import in_process

CASES = sorted(
    path
    for path in (Path(__file__).parents[1] / "cases/input").iterdir()
    if path.suffix not in (".pairs", ".error")
)
RING = [(number, (number * 7 + step) % 60) for number in range(60) for step in (1, 2)]


@pytest.fixture(autouse=True)
def small_splits(monkeypatch):
    monkeypatch.setattr(files, "SMALLEST_SPLIT", 200)


@pytest.fixture
def same(caplog):
    """Check that both engines give the same rows and notices, or the same refusal, and return that."""
    caplog.set_level(logging.INFO, "mutuals")

    def outcome(job):
        caplog.clear()
        try:
            rows = job()
        except mutuals.MutualsError as error:
            return str(error)
        return rows, sorted(message for message in caplog.messages if "on Spark" not in message)

    def check(*paths, **options):
        local = outcome(lambda: mutuals.recommend(list(paths), **options).to_pylist())
        assert outcome(partial(in_process.rows, "recommend", *paths, **options)) == local
        return local

    return check


@pytest.fixture
def saved(tmp_path):
    def save(lines, name="links"):
        (tmp_path / name).write_text("".join(lines), newline="")
        return tmp_path.resolve() / name

    return save


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_the_input_cases(same, path):
    same(path.resolve())


@pytest.mark.parametrize(
    "lines",
    [
        ["user_id,friend_id\r\n", *(f"{a},{b}\r\n" for a, b in RING)],
        [f"{a} {b}\r" for a, b in RING],
        ["source,target,note\n", *(f'{a},{b},"one\n{b},{a + 99}\n""two"""\n' for a, b in RING)],
        ["source,target,note\n", '1,2,5"\n', *(f"{a},{b},x\n" for a, b in RING)],
        ["source,target,note\n", '1,2,5"\n', *(f'{a},{b},"one\n{b},{a + 99},two"\n' for a, b in RING)],
        ['# 5" disks\nsource,target,note\n', *(f'{a},{b},"one\n{b},{a + 99},two"\n' for a, b in RING)],
        ["source,target,note\r", *(f'{a},{b},"one\n{b},{a + 99},two"\r' for a, b in RING)],
        [f'{{"user_id": {a}, "friend_id": {b}}}\n' for a, b in RING],
        [*(f"{a}\t{a + 1},{a + 9}\n" for a in range(90)), "200\t\n"],
        [*(f"{a}\t{b}\n" for a, b in RING), "5\t-4\n", "7\t7\n", "# the end\n"],
    ],
)
def test_text_is_split_between_rows(same, saved, lines):
    rows, _ = same(saved(lines))
    assert rows


@pytest.mark.parametrize("size", range(1, 12))
def test_a_cut_falls_on_a_rows_start_wherever_a_block_ends(saved, monkeypatch, size):
    monkeypatch.setattr(splits, "BLOCK_BYTES", size)
    rows = ['\ufeff"a\nb",c\n', '1,5"\r\n', '2, "x""\ny,""\n"""\r', '"",""""\n', '"\r\n",3\n', "4,5\n"]
    (file,) = find_files([saved(rows)])
    starts = [len("".join(rows[:row]).encode()) for row in range(len(rows) + 1)]
    first_lines = dict(zip(starts, [1, 3, 4, 7, 8, 10, 11], strict=True))
    spans = [splits.Span(file, at, min(at + 7, file.size)) for at in range(0, file.size, 7)]
    found = list(splits.splits_of([splits.probe(span, None) for span in spans]))
    assert len(found) > 4
    assert {split.start: split.first_line for split in found}.items() <= first_lines.items()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_refusal_far_down_names_its_line(same, saved, end):
    assert "line 9121" in same(saved([f"{a},{b}{end}" for a, b in RING * 76] + ["3,\n"]), layout="links")


def test_one_unsigned_id_beyond_int64_is_kept_beside_signed_ones(same, tmp_path):
    columns = [pa.array(ends, pa.uint64()) for ends in zip(*RING * 900, (2**64 - 1, 1), strict=True)]
    parquet.write_table(pa.table(columns, ["source", "target"]), tmp_path / "a")
    parquet.write_table(pa.table({"source": [-1], "target": [1]}), tmp_path / "b")
    assert str(2**64 - 1) in {row["user_id"] for row in same(tmp_path)[0]}


def test_people_in_no_group_are_counted_once(same, saved):
    groups = [(number, group) for number in range(45) for group in "ab"]
    _, notices = same(saved(f"{a},{b}\n" for a, b in RING), groups=groups)
    assert "--groups: 15 people in no group, and so in no suggestion" in notices


def test_compressed_text_and_tables_are_read_together(same, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress("".join(f"{a} {b}\n" for a, b in RING).encode(), 0))
    parquet.write_table(pa.table({"source": [1, 70], "target": [70, 71]}), tmp_path / "b")
    (tmp_path / "empty").touch()
    assert "3 files" in same(tmp_path)[1][-1]


def test_statuses_that_differ_only_between_parts_stop_the_run(same, saved):
    parts = [
        saved(["source,target,status\n", *(f"{a},{b},{status}\n" for a, b in RING)], status)
        for status in ("accepted", "ended")
    ]
    assert "holds 'accepted', 'ended'" in same(*parts)
    assert any("120 rows left out" in notice for notice in same(*parts, where="status=ended")[1])


def test_a_first_id_that_repeats_only_between_parts_is_seen(same, saved):
    lists = [f"{a} " + " ".join(str(a + step) for step in range(1, 2 + a % 3)) + "\n" for a in range(9000)]
    assert "'5' begins several rows" in same(saved([*lists, "5 6\n"]))
    rated = [f"{a} {a + 1} 1\n" for a in range(9000)]
    assert "no first id twice" in same(saved(rated))
    assert same(saved([*rated, "5 9 1\n"]))[0]


def test_links_too_old_for_cosine_are_refused(same, saved):
    path = saved(["source,target,since\n", *(f"{a},{b},{2000 + a % 20}-01-01\n" for a, b in RING)])
    assert "over 500 half-lives old" in same(path, time="since", half_life="1d", score="cosine")


def test_dates_are_read_and_aged_as_one_column(same, saved):
    days = [f"{a},{b},{3 + a % 5:02}/0{1 + b % 9}/2024\n" for a, b in RING]
    path = saved(["source,target,since\n", *days, "1,50,25/12/2024\n"])
    rows, _ = same(path, time="since", half_life="90d")
    assert rows != same(path, time="since", half_life="90d", as_of="2024-03-01")[0]


def test_rule_files_find_their_headers_and_count_strangers(same, saved):
    path = saved(f"{a},{b}\n" for a, b in RING)
    rules = {
        "exclude": saved(
            ["blocker_id,blocked_id,since\n", "1,8,2024-01-01\n", "999,ann,2024-01-01\n"], "blocks"
        ),
        "hide": saved(["user\n", *(f"{number}\n" for number in range(50, 70))], "hidden"),
        "users": saved(["1\n8\n30\n59\n"], "users"),
    }
    assert "--hide: 10 ids not in the graph, such as '60'" in same(path, user=["4"], **rules)[1]
    assert "'61' is not in the graph" in same(path, user=[4, 61])
    assert "'4' is taken out" in same(path, users=[4], remove=[4])


def test_a_rule_need_not_be_a_local_file(same, saved):
    path, hidden = saved(f"{a},{b}\n" for a, b in RING), saved(["8\n9\n"], "hidden")
    assert same(path, hide=f"{hidden}*")[0] == same(path, hide=[8, 9])[0]
    assert "'8' is a person" in same(path, hide="8")


def test_uuids_keep_their_type_and_match_in_any_case(same, tmp_path):
    ids = [uuid.UUID(int=number * 3**70) for number in range(60)]
    columns = [pa.array([ids[link[end]].bytes for link in RING], pa.uuid()) for end in (0, 1)]
    parquet.write_table(pa.table(columns, ["source", "target"]), tmp_path / "links")
    rows, _ = same(tmp_path / "links", hide=[str(each).upper() for each in ids[1:]])
    assert {row["candidate_id"] for row in rows} == {ids[0]}
    (tmp_path / "more").write_text(f"{str(ids[1]).upper()},{ids[30]}\n")
    with pytest.raises(mutuals.InputError, match="add --id-type string"):
        in_process.rows("recommend", tmp_path)


@pytest.mark.parametrize("links", ["friends", "listed", "follows"])
def test_no_block_receives_more_than_its_budget(tmp_path, links):
    write_graph("social-100k", path := tmp_path / "graph", users=3000)
    ready = in_process.prepared("recommend", [path], task_memory="1MB", threads=1, links=links)
    parcels = ready.parcels.by_address()
    received = [
        sum(len(each.items) for parcel in sent for each in parcel.lists.values()) for _, sent in parcels
    ]
    # Three quarters of the budget, less 160 bytes a person, at 8 bytes an entry.
    most = (750_000 - 160 * 3000) // 8
    assert (len(received) > 1, most / 2 < max(received) <= most) == (True, True)
    expected = mutuals.recommend(path, links=links).to_pylist()
    assert in_process.rows("recommend", path, task_memory="1MB", links=links) == expected


def test_more_samples_than_needed_do_not_make_more_cells(same, saved, monkeypatch):
    monkeypatch.setattr(budget, "CELLS_ALWAYS_ALLOWED", 8)
    path = saved(f"{a},{b}\n" for a, b in RING)
    assert in_process.prepared("recommend", [path], parts=50).blocks == 8
    assert same(path)[0]


def test_a_list_beyond_the_budget_is_refused_with_remedies_that_work(saved):
    star = saved([*(f"0 {leaf}\n" for leaf in range(1, 2000)), "1 2\n", "2 3\n"])
    with pytest.raises(mutuals.MutualsError, match="give --task-memory 1MB or more, or set --max-degree"):
        in_process.prepared("recommend", [star], task_memory="200kB")
    assert len(in_process.rows("recommend", star, task_memory="1MB", k=1)) == 1999
    assert len(in_process.rows("recommend", star, task_memory="200kB", max_degree=5, users=[1, 3])) == 2


@pytest.mark.parametrize("format", FORMATS)
def test_a_single_file_has_the_local_engines_bytes(saved, tmp_path, format):
    path = saved([*(f"{a},{b}\n" for a, b in RING), "59,someone with a long name\n"])
    options = {"score": "cosine"} | ({} if format in ("hadoop", "ids") else {"explain": 2})
    ours, theirs = (WriteOptions(output=tmp_path / name, format=format) for name in "ab")
    output.write(in_process.prepared("recommend", [path], **options), ours, [])
    write_results(api.recommend_results(path, **options), theirs, [])
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(("parts", "count"), [(None, 3), (2, 2), (5, 5), (70, 70)])
def test_parts_in_name_order_hold_the_rows_in_order(cases, tmp_path, parts, count):
    options = {"links": "listed", "counts": True, "id_order": "text"}
    ready = in_process.prepared("pairs", [cases / "classic/lists.tsv"], parts, **options)
    output.write(ready, WriteOptions(output=f"{tmp_path}/", format="hadoop", parts=parts), [])
    success, *found = sorted(tmp_path.iterdir())
    assert [path.name for path in (success, *found)] == [
        "_SUCCESS",
        *(f"part-r-{n:05}" for n in range(count)),
    ]
    assert b"".join(map(Path.read_bytes, found)) == (cases / "classic/lists.listed.counts").read_bytes()


def test_a_task_that_runs_again_sends_the_same_bytes(saved):
    """Its parcels come in another order, and the pieces of one letter may be fetched from both attempts."""
    rules = {"groups": [(number, group) for number in range(45) for group in "ba"], "exclude": RING[::9]}
    ready = in_process.prepared("recommend", [saved(f"u{a},{b}\n" for a, b in RING)], explain=2, **rules)
    send = partial(output._send, ready.run_block, ready.empty, 1, ready.blocks)
    first = ready.parcels.map(send).letters
    ready.parcels.letters.reverse()
    assert ready.parcels.map(send).letters == first != []


def test_a_part_that_two_attempts_write_appears_once(saved, tmp_path, monkeypatch):
    path, once = saved(f"{a},{b}\n" for a, b in RING), in_process.Mail.map
    ready = in_process.prepared("pairs", [path])
    monkeypatch.setattr(in_process.Mail, "map", lambda mail, step: once(mail, step) and once(mail, step))
    output.write(ready, WriteOptions(output=f"{tmp_path}/out/", format="parquet"), [])
    assert parquet.read_table(tmp_path / "out") == mutuals.pairs(path).read_all()


def test_parts_that_the_driver_cannot_see_are_not_published(saved, tmp_path, monkeypatch):
    ready = in_process.prepared("pairs", [saved(f"{a},{b}\n" for a, b in RING)])
    monkeypatch.setattr(Staging, "parts", lambda self: ["part-r-00000"])
    with pytest.raises(mutuals.OutputError, match="do not share"):
        output.write(ready, WriteOptions(output=f"{tmp_path}/out/"), [])
    assert [path.name for path in tmp_path.iterdir()] == ["links"]


@pytest.mark.parametrize(
    ("arguments", "status", "remedy"),
    [
        ("pairs FILE --master local", 2, "--master needs --engine spark"),
        ("pairs FILE --engine spark --master host:7077", 2, "spark://HOST:PORT"),
        ("pairs FILE --engine spark --task-memory 4", 2, "a size such as 500MB"),
        ("pairs FILE --engine spark --links follows", 2, "use recommend -k all"),
        ("recommend FILE --engine spark --model FILE", 2, "use --engine local"),
        ("recommend FILE --engine spark --state FILE", 2, "use --engine local"),
        ("pairs - --engine spark", 2, "save it as a file"),
        ("pairs sqlite:///friends.db --table links --engine spark", 2, "export the table"),
        ("pairs FILE --engine spark", 1, "pip install '.[spark]'"),
    ],
)
def test_what_spark_cannot_do_is_refused_before_it_starts(
    cases, capsys, monkeypatch, arguments, status, remedy
):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    file = str(cases / "classic/links.txt")
    assert run([file if word == "FILE" else word for word in arguments.split()]) == status
    assert remedy in capsys.readouterr().err


def test_a_null_in_a_list_of_names_is_nobody(same, tmp_path):
    parquet.write_table(pa.table({"user": ["ann"], "friends": [["bob", None, "cy"]]}), tmp_path / "links")
    rows, _ = same(tmp_path / "links")
    assert [(row["user_id"], row["candidate_id"]) for row in rows] == [("bob", "cy"), ("cy", "bob")]
