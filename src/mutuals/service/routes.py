"""The HTTP interface."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from mutuals.service import schemas
from mutuals.service.metrics import Metrics
from mutuals.service.schemas import JSON, Refused
from mutuals.service.service import Service

PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/picture.js": ("picture.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.Problem, "description": "The request is refused, for the reason in `detail`."}
}
_UNKNOWN: dict[int | str, dict[str, Any]] = {
    404: {"model": schemas.UnknownPeople, "description": "Someone is not in the graph."}
}
_UNSAVED: dict[int | str, dict[str, Any]] = {
    503: {"model": schemas.Problem, "description": "The state could not be written. Send the request again."}
}


def routes(service: Service, metrics: Metrics) -> FastAPI:
    """Every handler is a coroutine, and so runs on the event loop, as `Turns` requires."""
    answers = service.answers
    api = FastAPI(
        title="mutuals",
        summary="People You May Know, exact as friendships change.",
        version=version("mutuals"),
        responses=_PROBLEMS,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        # The documentation pages load scripts from other sites, and telemetry would send ids to them.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    @api.get("/recommendations", response_model=schemas.Recommendations, responses=_UNKNOWN)
    async def recommendations(asked: Annotated[schemas.OneUser, Query()]) -> Response:
        """One user's best candidates."""
        return Response(await service.one(asked), media_type=JSON)

    @api.post("/recommendations", response_model=schemas.Batch, responses=_UNKNOWN)
    async def recommendations_for_many(asked: schemas.ManyUsers) -> Response:
        """The best candidates of many users, in the given order and from one snapshot."""
        return Response(await service.many(asked), media_type=JSON)

    @api.get("/mutual-friends", responses=_UNKNOWN)
    async def mutual_friends(asked: Annotated[schemas.TwoPeople, Query()]) -> schemas.MutualFriends:
        """How many people connect `a` to `b`, and the first of them in id order."""
        return answers.mutual_friends(asked.a, asked.b, asked.limit)

    @api.get("/search")
    async def search(asked: Annotated[schemas.Prefix, Query()]) -> schemas.Matches:
        """People whose id begins with `prefix`."""
        return answers.search(asked.prefix, asked.limit)

    @api.get("/neighbourhood", response_model=schemas.Neighbourhood, responses=_UNKNOWN)
    async def neighbourhood(asked: Annotated[schemas.Around, Query()]) -> Response:
        """A user's suggestions, the friends who connect them, and a few other friends."""
        return Response(await service.around(asked), media_type=JSON)

    @api.post("/changes", responses=_UNSAVED)
    async def changes(asked: schemas.Changes) -> schemas.Acknowledged:
        """Make all of the changes, in order, or none. The reply comes once they are durable."""
        if service.writer is None:
            raise Refused(403, "this server is read-only; start it with --state DIR to make changes")
        acknowledged = await service.writer.submit(asked.changes)
        for change in asked.changes:
            metrics.changes.labels(change.op).inc()
        return acknowledged

    @api.get("/health")
    async def health() -> schemas.Health:
        """That the service answers, and how it is set up."""
        return {
            "status": "ok",
            "read_only": service.writer is None,
            "links": answers.live.graph.links,
            "score": answers.default_score,
            "scores": answers.scores,
        }

    @api.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def prometheus_metrics() -> Response:
        """Request times, changes, people and the process, in Prometheus's text format."""
        return Response(metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    for path, (name, kind) in PAGE_FILES.items():
        api.get(path, include_in_schema=False)(_page_file(name, kind))

    @api.exception_handler(Refused)
    async def refuse(_: Request, refusal: Refused) -> Response:
        return refusal.reply()

    @api.exception_handler(RequestValidationError)
    async def name_the_fault(_: Request, invalid: RequestValidationError) -> Response:
        first = invalid.errors()[0]
        place = "body" if first["type"] == "json_invalid" else ".".join(map(str, first["loc"][1:])) or "body"
        return Refused(422, f"{place:.200}: {first['msg'].removeprefix('Value error, ')}").reply()

    return api


def _page_file(name: str, kind: str) -> Callable[[], Awaitable[Response]]:
    content = (files("mutuals.service") / "page" / name).read_bytes()

    async def page_file() -> Response:
        return Response(content, media_type=kind)

    return page_file
