import time
import uuid

import pyarrow as pa
import pytest

import mutuals

DAY = 86_400


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (("marry", "Ada", "Dev"), "changes.1.op"),
        (("befriend", "Ada"), "befriend takes a and b"),
        (("hide", "Ada", "Dev"), "hide takes a alone"),
        (("befriend", "Ada", " "), "changes.1.b"),
        (("befriend", "Ada", 1.5), "changes.1.b"),
        (("befriend", "Ada", True), "changes.1.b"),
        (("befriend", "Ada", "x" * 4097), "4096"),
        (("befriend", "Ada", "美" * 1366), "4,096 bytes"),
        (("befriend", "Ada", "a\tb"), "control character"),
        (("befriend", "Ada", "Hugo", -1), "changes.1.weight"),
        (("befriend", "Ada", "Hugo", 1, "03/04/2024"), "03/04/2024"),
        (("unfriend", "Ada", "Dev", 2), "takes no weight"),
        (("follow", "Ada", "Hugo"), "--links follows"),
    ],
)
def test_one_bad_change_refuses_them_all(club, serve, friends, state, bad, said):
    reply = club.send("befriend Ada Elif", bad)
    assert reply.status_code == 422
    assert said in reply.json()["detail"]
    assert club.suggested("Ada")[0] == serve(friends, state=state).suggested("Ada")[0] == "Elif"


def test_without_a_state_the_service_says_that_it_is_read_only(serve, friends):
    client = serve(friends)
    reply = client.send("befriend Ada Elif")
    assert reply.status_code == 403
    assert "read-only; start it with --state" in reply.json()["detail"]
    assert client.get("/health")["read_only"]


def test_the_reply_names_the_ids_that_matched_nobody(club):
    changes = ["befriend Ada Zed", "hide Hgo", "unfriend Ada Dve", "forget Hugo", "forget Hguo"]
    assert club.change(*changes) == {"accepted": 5, "unknown": ["Hgo", "Dve", "Hguo"]}
    assert club.change("befriend Hugo Ada")["unknown"] == ["Hugo"]


def test_a_rule_file_waits_for_the_people_whom_it_names(serve, friends, state, tmp_path, caplog):
    (tmp_path / "hidden").write_text("Yara\n")
    (tmp_path / "blocks").write_text("Zed,Ada\n")
    client = serve(friends, state=state, hide=tmp_path / "hidden", exclude=tmp_path / "blocks")
    assert "--hide: 1 id not in the graph" in caplog.text
    assert not client.knows("Yara")
    client.change("befriend Yara Dev", "befriend Zed Dev", "befriend Xi Dev")
    assert client.suggested("Ada") == ["Elif", "Farid", "Xi", "美玲"]


@pytest.mark.parametrize(("weight", "of_old"), [({"weight": "w"}, 3 / 8), ({}, 1 / 8)])
def test_new_links_are_weighed_as_the_exports_are(serve, state, weight, of_old):
    start = 1_700_000_000
    export = pa.table({"source": ["u", "v"], "target": ["v", "w"], "at": [start, start - DAY], "w": [1, 1]})
    options = {"time": "at", "half_life": "1d", "state": state, **weight}
    client = serve(export, **options)
    client.change(
        ("befriend", "v", "old", 3, start - 3 * DAY),
        ("befriend", "v", "dated", None, "2023-11-12T22:13:20Z"),
        ("befriend", "v", "now"),
        ("befriend", "v", "w", 1, start - 9 * DAY),
    )
    expected = {"now": 1, "w": 1 / 2, "old": of_old, "dated": 1 / 4}
    batch = mutuals.recommend(export, users=["u"], **options).to_pylist()
    for rows in (client.rows(["u"]), batch, serve(export, **options).rows(["u"])):
        assert {row["candidate_id"]: row["score"] for row in rows} == expected


def test_links_too_old_for_cosine_refuse_that_score_alone(serve):
    export = pa.table({"source": ["u", "v"], "target": ["v", "w"], "at": ["2020-01-01", "2024-01-01"]})
    client = serve(export, time="at", half_life="1d")
    reply = client.request("GET", "/recommendations", params={"user": "u", "score": "cosine"})
    assert (reply.status_code, "half-lives" in reply.text) == (422, True)
    assert client.suggested("u") == ["w"]


def test_uuids_match_in_any_spelling_and_stay_uuids(serve, state):
    a, b, c, d = (uuid.UUID(int=0xABCDEF << 100 | number) for number in range(4))
    export = pa.table({"source": pa.array([a.bytes], pa.uuid()), "target": pa.array([b.bytes], pa.uuid())})
    client = serve(export, state=state, hide=[str(d).upper()])
    client.change(("befriend", b.hex, str(c).upper()), ("befriend", str(b), str(d)))
    assert client.suggested(a.hex.upper()) == [str(c)]
    assert "is not a UUID" in client.send(("befriend", str(a), "Ada")).json()["detail"]
    assert mutuals.recommend(export, users=[a], state=state)["candidate_id"].to_pylist() == [c, d]


def test_integer_ids_keep_their_type_until_a_name_joins(serve, state):
    export = pa.table({"source": [1], "target": [2]}, pa.schema({"source": pa.int32(), "target": pa.int32()}))
    pinned = serve(export, state=state, id_type="int64")
    pinned.change(("befriend", 2, 3))
    assert "is not an int64" in pinned.send("befriend 2 Ada").json()["detail"]
    assert mutuals.recommend(export, state=state)["user_id"].type == pa.int32()
    serve(export, state=state).change("befriend 2 Ada")
    assert mutuals.recommend(export, users=[1], state=state)["candidate_id"].to_pylist() == ["3", "Ada"]


def test_an_export_time_drops_the_older_links_and_undos_but_no_choice(serve, friends, state, caplog):
    options = {"state": state, "hide": ["美玲"]}
    client = serve(friends, **options)
    client.change("befriend Ada Greta", "unfriend Ada Dev", "dismiss Ada Elif", "unhide 美玲")
    exported = time.time()
    client.change("befriend Dev Zed")
    assert serve(friends, **options).suggested("Ada") == ["美玲", "Farid", "Hugo"]
    assert "--hide: 1 row undone by --state" in caplog.text
    assert serve(friends, **options, export_time=exported).suggested("Ada") == ["Farid", "Zed"]


def test_a_row_that_is_edited_again_and_again_takes_no_more_space(club):
    starts = set()
    for _ in range(30):
        club.change("befriend Ada Hugo", "unfriend Ada Dev", "unfriend Ada Hugo", "befriend Ada Dev")
        starts.add(club.service.answers.live.plans["mutual"].first.start.tobytes())
    assert len(starts) == 1
