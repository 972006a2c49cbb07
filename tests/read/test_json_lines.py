import json

import pytest

from mutuals.errors import InputError
from mutuals.read import lines
from tests.read.reading import pairs_of, read, saved, spelled

LINK = '{"source": "a", "target": "b"}\n'
# More than the sample holds.
LINKS = LINK * 2000


@pytest.mark.parametrize("id_of", [int, "u{}".format])
def test_a_list_of_several_megabytes_is_read(tmp_path, id_of):
    friends = [id_of(number) for number in range(1, 300_000)]
    rows = [{"user": id_of(0), "friends": friends}, {"user": id_of(-1), "friends": None}]
    links = read(saved(tmp_path, "".join(json.dumps(row) + "\n" for row in rows)))
    assert links.target.to_pylist() == friends
    assert links.loners.to_pylist() == [str(id_of(-1))]


def test_nan_as_python_writes_it_is_a_missing_value(tmp_path):
    rows = [
        {"source": 1, "target": 2, "calls": 0.5, "ok": True, "age": float("nan")},
        {"source": 1, "target": 3, "calls": float("nan"), "ok": True},
        {"source": 1, "target": 4, "calls": 2, "ok": False},
    ]
    path = saved(tmp_path, "".join(json.dumps(row) + "\n" for row in rows))
    assert spelled(read(path)) == "1>2 1>3 1>4"
    links = read(path, weight="calls", where=["calls!=", "ok=true"])
    assert (pairs_of(links), links.weight.to_pylist()) == ([("1", "2")], [0.5])


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"source": "a", "target": "c"}{"source": "a"}', "is no JSON object"),
        ('{"source": "a",\n"target": "c"}', "is no JSON object"),
        ('{"source": "a", "target": "c", "target": "d"}', "needs one value"),
        ('{"source": "a", "target": NaN}', "has no id"),
    ],
)
def test_a_faulty_line_is_named(tmp_path, line, problem):
    with pytest.raises(InputError, match=f"line 2003: .*{problem}"):
        read(saved(tmp_path, f"{LINKS}\n\n{line}\n{LINK}"))


def test_null_at_the_start_of_a_block_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", len(LINKS))
    with pytest.raises(InputError, match="line 2001: 'null' is no JSON object"):
        read(saved(tmp_path, f"{LINKS}null\n{LINK}"))
