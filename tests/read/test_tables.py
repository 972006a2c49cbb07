import gzip
import io
import uuid

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow import feather, orc, parquet

import mutuals
from mutuals.errors import InputError
from mutuals.graph import ids
from mutuals.read.tables import BATCH_VALUES, read_table, table_format
from tests.read.reading import read

LINKS = pa.table({"user_id": [1, 2], "friend_id": [2, 3]})
LISTS = pa.table({"user": ["ann", "cy", "dee"], "friends": [["bob"], ["bob"], []]})


def write_stream(table, file):
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write(table)


WRITERS = {
    "Parquet": parquet.write_table,
    "ORC": orc.write_table,
    "Arrow": feather.write_feather,
    "Arrow stream": write_stream,
}


def saved(table, format):
    WRITERS[format](table, sink := io.BytesIO())
    return sink.getvalue()


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(("table", "pair"), [(LINKS, [1, 3]), (LISTS, ["ann", "cy"])], ids=["links", "lists"])
def test_tables_are_known_by_their_content(tmp_path, format, table, pair):
    (path := tmp_path / "part-00000").write_bytes(saved(table, format))
    assert mutuals.pairs(path).read_all().to_pylist() == [{"user_a": pair[0], "user_b": pair[1]}]


def test_a_compressed_table_is_read(tmp_path):
    (path := tmp_path / "links.parquet.gz").write_bytes(gzip.compress(saved(LINKS, "Parquet")))
    assert len(mutuals.load(path).people) == 3


@pytest.mark.parametrize("format", WRITERS)
def test_an_empty_part_is_still_a_table(format):
    data = saved(LINKS[:0], format)
    assert table_format(data[:16]) == format
    assert read_table(pa.BufferReader(data), format).read_all() == LINKS[:0]


@pytest.mark.parametrize(
    "head", [b"ORCID,friend\n", b"ORC\nELF\n", b"PAR1 PAR2\n", b"PAR1", b"ARROW1\tx\n", b""]
)
def test_text_that_begins_like_a_table_is_text(head):
    assert table_format(head) is None


@pytest.mark.parametrize("format", WRITERS)
def test_a_truncated_table_is_an_error(format):
    with pytest.raises(InputError, match=f"^x cannot be read as {format}: [^\n]+$"):
        read_table(pa.BufferReader(saved(LINKS, format)[:-20]), format, "x").read_all()


def test_uuids_stay_uuids(tmp_path):
    ann, bob, cy = (uuid.UUID(int=number) for number in (1, 2, 3))
    table = pa.table({"a": pa.array([ann, bob], pa.uuid()), "b": pa.array([bob, cy], pa.uuid())})
    parquet.write_table(table, path := tmp_path / "links", store_schema=False)
    assert mutuals.pairs(path).read_all().to_pylist() == [{"user_a": ann, "user_b": cy}]


@pytest.mark.parametrize("format", WRITERS)
def test_text_that_is_not_utf8_is_an_error(tmp_path, format):
    names = pa.array([b"ann"] * 2000 + [b"Ren\xe9e"]).view(pa.string())
    (path := tmp_path / "links").write_bytes(saved(pa.table({"user": names, "friend": names}), format))
    with pytest.raises(InputError, match=f"cannot be read as {format}: .*UTF8"):
        mutuals.load(path)


def test_long_lists_make_short_batches():
    """A batch of Parquet with 2 GB of text in its lists cannot be read."""
    rows, friends = 6000, 100
    offsets = pa.array(range(0, (rows + 1) * friends, friends), pa.int32())
    lists = pa.ListArray.from_arrays(offsets, pa.repeat("ann", rows * friends))
    data = saved(pa.table({"user": range(rows), "friends": lists}), "Parquet")
    sizes = [len(batch["friends"].flatten()) for batch in read_table(pa.BufferReader(data), "Parquet")]
    assert sum(sizes) == rows * friends
    assert max(sizes) <= BATCH_VALUES


def test_a_long_batch_is_taken_in_parts_and_its_rows_keep_their_numbers():
    """Decoded at once, a column of categories may pass 2 GB."""
    names = pa.array(["ann"] * (BATCH_VALUES + 1) + [""]).dictionary_encode()
    table = pa.table({"user": names, "friend": names})
    assert [len(chunk) for chunk in read(table[:-1]).source.chunks] == [BATCH_VALUES, 1]
    with pytest.raises(InputError, match=f"no id in row {BATCH_VALUES + 2:,}"):
        read(table)


def test_chunks_too_long_for_one_string_array_are_joined_as_large_strings(monkeypatch):
    monkeypatch.setattr(ids, "MAX_STRING_BYTES", 12)
    assert ids.joined(pa.chunked_array([["ann"], ["bob"]])) == pa.array(["ann", "bob"], pa.large_string())


@pytest.mark.parametrize(
    "friends",
    [pc.run_end_encode(pa.array(["a", "a"])), pa.array([["a"], ["b"]], pa.list_view(pa.string_view()))],
    ids=["runs", "views in list views"],
)
def test_a_layout_that_arrow_cannot_work_on_is_refused(friends):
    with pytest.raises(InputError, match=r"column 'friend' .* convert it"):
        mutuals.load(pa.table({"user": [1, 2], "friend": friends}))
