"""The shapes and limits of requests and replies. Ids are strings; a request may give one as an integer."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator
from starlette.responses import Response
from typing_extensions import TypedDict

from mutuals.query.options import SCORES
from mutuals.read.columns import MAX_ID_BYTES
from mutuals.state.changes import OPS

JSON = "application/json"
MOST_BODY_BYTES = 1 << 20
MOST_K, MOST_EXPLAINED = 1000, 20
MOST_USERS, MOST_ROWS = 1000, 100_000
MOST_CHANGES = 1000
MOST_LISTED = 1000
LARGEST_WEIGHT = 1e15

Id = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ID_BYTES),
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
]
Limit = Annotated[int, Field(ge=1, le=MOST_LISTED)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Ranking(_Request):
    k: int = Field(10, ge=1, le=MOST_K, description="Suggestions for each user.")
    explain: int = Field(0, ge=0, le=MOST_EXPLAINED, description="Mutual friends to name for each.")
    score: Literal[*SCORES, "model"] | None = Field(None, description="Default: the server's.")  # type: ignore[valid-type]


class OneUser(Ranking):
    user: Id


class Around(OneUser):
    k: int = Field(10, ge=1, le=50, description="Suggestions to show.")
    explain: int = Field(3, ge=1, le=MOST_EXPLAINED, description="Connecting friends to show for each.")


class ManyUsers(Ranking):
    users: list[Id] = Field(max_length=MOST_USERS)

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if len(self.users) * self.k > MOST_ROWS:
            raise ValueError(f"users times k may be at most {MOST_ROWS:,}; send fewer users at a time")
        return self


class TwoPeople(_Request):
    a: Id
    b: Id
    limit: Limit = 100


class Prefix(_Request):
    prefix: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_ID_BYTES)] = ""
    limit: Limit = 10


class ChangeAsked(_Request):
    op: Literal[*OPS]  # type: ignore[valid-type]
    a: Id
    b: Id | None = Field(None, description="The other person, for an op on two.")
    weight: float | None = Field(
        None, ge=0, le=LARGEST_WEIGHT, allow_inf_nan=False, strict=True, description="Default: 1."
    )
    time: Annotated[str, Field(max_length=64)] | Annotated[float, Field(strict=True)] | None = Field(
        None, description="A date, or seconds since 1970. Default: now."
    )

    @model_validator(mode="after")
    def _fits_its_op(self) -> Self:
        op = OPS[self.op]
        if (self.b is None) != (op.people == 1):
            raise ValueError(f"{self.op} takes {'a alone' if op.people == 1 else 'a and b'}")
        if (self.weight, self.time) != (None, None) and not (op.subject == "link" and op.made):
            raise ValueError(f"{self.op} takes no weight or time")
        return self


class Changes(_Request):
    changes: list[ChangeAsked] = Field(max_length=MOST_CHANGES)


class Suggestion(TypedDict):
    candidate_id: str
    rank: int
    mutual: int
    score: float
    via: list[str]


class Recommendations(TypedDict):
    user_id: str
    recommendations: list[Suggestion]


class Batch(TypedDict):
    results: list[Recommendations]


class Neighbourhood(Recommendations):
    # Null for a private person.
    friend_count: int | None
    friends: list[str]


class MutualFriends(TypedDict):
    a: str
    b: str
    mutual: int
    mutual_friends: list[str]


class Matches(TypedDict):
    people: list[str]


class Acknowledged(TypedDict):
    accepted: int
    unknown: list[str]


class Health(TypedDict):
    status: Literal["ok"]
    read_only: bool
    links: str
    score: str
    scores: list[str]


class Problem(TypedDict):
    detail: str


class UnknownPeople(Problem):
    unknown: list[str]


class Refused(Exception):
    """A request that cannot be answered, with its HTTP status."""

    def __init__(self, status: int, detail: str, **more: Any) -> None:
        self._status, self._body = status, {"detail": detail, **more}

    def reply(self) -> Response:
        headers = {"www-authenticate": "Bearer"} if self._status == 401 else None
        return Response(json.dumps(self._body), self._status, headers, JSON)
