"""A state that was kept over text ids, and then meets an export whose ids are typed UUIDs."""

from uuid import UUID

import pyarrow as pa
import pytest

import mutuals

A, B, C, D = (str(UUID(int=0xABCDEF << 100 | number)) for number in range(4))
LINKS = [(A, B), (B, C)]
TEXT = [(a.upper(), b.upper()) for a, b in LINKS]
TYPED = pa.table(
    [pa.array([UUID(each).bytes for each in end], pa.uuid()) for end in zip(*LINKS, strict=True)],
    ["source", "target"],
)


def upper(change):
    op, *people = change.split()
    return (op, *map(str.upper, people))


def batch(state, user=A, **options):
    found = mutuals.recommend(TYPED, users=[user], state=state, **options)
    return list(map(str, found["candidate_id"].to_pylist()))


@pytest.fixture(params=[[], ["ADA"]], ids=["UUIDs alone", "beside a name"])
def others(request, serve, state):
    """Those who joined with an id that is no UUID, each a friend of B."""
    for name in request.param:
        serve(TEXT, state=state).change(("befriend", B.upper(), name))
    return request.param


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (f"befriend {B} {D}", [C, D]),
        (f"befriend {B} {UUID(D).hex}", [C, D]),
        (f"unfriend {B} {C}", []),
        (f"exclude {A} {C}", []),
        (f"dismiss {A} {C}", []),
        (f"hide {C}", []),
        (f"forget {C}", []),
    ],
)
def test_a_saved_change_holds(serve, state, others, change, expected):
    serve(TEXT, state=state).change(upper(change))
    expected = sorted(expected + others)
    assert batch(state) == expected
    assert serve(TYPED, state=state).suggested(A) == expected


def test_rules_and_requests_match_in_any_spelling(serve, state, others):
    client = serve(TYPED, state=state, hide=[C.upper(), D.upper()])
    client.change(upper(f"befriend {B} {D}"))
    assert client.suggested(A.upper()) == others
    assert batch(state, A.upper(), hide=[C.upper()]) == sorted([D, *others])


@pytest.mark.parametrize(
    ("change", "undo"),
    [(f"befriend {B} {D}", f"unfriend {B} {D}"), (f"hide {C}", f"unhide {C}")],
)
def test_an_undo_outlasts_a_restart(serve, state, others, change, undo):
    serve(TEXT, state=state).change(upper(change))
    serve(TYPED, state=state).change(undo)
    assert serve(TYPED, state=state).suggested(A) == sorted([C, *others])


def test_forget_erases_every_spelling(serve, state, others):
    serve(TEXT, state=state).change(upper(f"befriend {C} {D}"), upper(f"forget {A}"))
    serve(TYPED, state=state).change(f"forget {C}", f"befriend {A} {D}")
    serve(TYPED)
    saved = (state / "state.sqlite").read_bytes().decode("latin-1").lower()
    assert (saved.count(A), saved.count(C + D), saved.count(D + C)) == (1, 0, 0)
