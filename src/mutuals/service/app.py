"""The ASGI application: the guard, headers and timing around the routes."""

import asyncio
from time import perf_counter

from pydantic import ValidationError
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from mutuals.service.guard import Guard, json_body, parameters
from mutuals.service.metrics import Metrics
from mutuals.service.routes import PAGE_FILES, routes
from mutuals.service.schemas import JSON, OneUser, Refused
from mutuals.service.service import Service

_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_PAGE_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    # A site that opens the page in a window gets no handle with which to steer it.
    (b"cross-origin-opener-policy", b"same-origin"),
]


class App:
    def __init__(self, service: Service, token: str | None) -> None:
        self._service, self._metrics = service, Metrics(service.answers.live.count)
        self._routes = routes(service, self._metrics)
        self._paths = {getattr(route, "path", "") for route in self._routes.routes}
        self._guard = Guard(token, {*PAGE_FILES, "/health"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, path = perf_counter(), scope["path"]
        status: int | None = None

        async def reply(message: Message) -> None:
            nonlocal status
            if "status" in message:
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS, *(_PAGE_HEADERS if path == "/" else ())]
            await send(message)

        try:
            await self._answer(scope, receive, reply)
        except Refused as refusal:
            await refusal.reply()(scope, receive, reply)
        except asyncio.CancelledError:
            # Uvicorn cancels what is unfinished when it stops, and would print a traceback for each.
            if status is None:
                stopping = Refused(503, "the server is stopping; send the request again")
                await stopping.reply()(scope, receive, reply)
        finally:
            route = path if path in self._paths else "other"
            self._metrics.request_seconds(route, status or 500).observe(perf_counter() - started)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        self._guard.admit(scope, headers)
        if scope["method"] == "POST":
            unread = [{"type": "http.request", "body": await json_body(headers, receive)}]

            async def receive_again() -> Message:
                return unread.pop() if unread else await receive()

            await self._routes(scope, receive_again, send)
        elif asked := _one_user(scope, parameters(scope)):
            await Response(await self._service.one(asked), media_type=JSON)(scope, receive, send)
        else:
            await self._routes(scope, receive, send)


def _one_user(scope: Scope, given: dict[str, str]) -> OneUser | None:
    """The busiest request skips FastAPI, whose routing costs more than the answer, unless it has a fault."""
    if scope["path"] != "/recommendations" or scope["method"] != "GET":
        return None
    try:
        return OneUser.model_validate(given)
    except ValidationError:
        return None
