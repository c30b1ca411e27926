"""The HTTP interface."""

import logging
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import ClientDisconnect

from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event, Page
from facetstream.schemas.recommendation import Recommendation
from facetstream.serving.embedded import Embedded
from facetstream.sources.messages import BadRecord
from facetstream.state.deletion import Deletion
from facetstream.web.dashboard import STATIC, dashboard
from facetstream.web.guard import Guard, too_large
from facetstream.web.metrics import registry_of
from facetstream.web.node import Engine, Node, id_in

log = logging.getLogger(__name__)

_JSON = "application/json"
_STORE_FAILED = "The session store failed. The server's log says why."
_EXAMPLE = {"session_id": "s1", "timestamp": "2026-01-01T12:00:00Z", "type": "view", "item_id": "p1001"}


class _AnyText(PathConvertor):
    regex = r"[\s\S]+"  # A session's id may hold slashes and line breaks.


register_url_convertor("any", _AnyText())


def create_app(node: Node, extras: Sequence[APIRouter] = ()) -> Guard:
    app = FastAPIOffline(
        title="facetstream",
        summary="Filters, alternatives, ordered results, complements and picks, from one session.",
        version=version("facetstream"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    guard = Guard(app, node.service.settings)
    registry = registry_of(node, guard.statuses)
    if isinstance(node.engine, Embedded):
        _take_events(app, node.engine, node.service.settings.web.max_body)
    _take_deletions(app, node.engine)

    @app.get(
        "/sessions/{session_id:any}/recommendation",
        response_model=Recommendation,
        responses={
            404: {"description": "No such session, or it has had no such page"},
            422: {"description": "Not a kind of page"},
            503: {"description": "Its worker is not ready"},
        },
    )
    async def latest_recommendation(
        session_id: str, page: Page = "product", market: str | None = None, locale: str | None = None
    ) -> Response:
        """What a page shows the session, by the model and the catalogue as they are now.

        `product` answers its last view, and `results` its last search. `cart` and `home` answer the session
        as it stands. For `home`, a session that does not exist gets the picks of a first visit.
        Without a `market` or a `locale`, they are those of the session's last event.
        """
        return Response(await node.latest(id_in(session_id), page, market, locale), media_type=_JSON)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers while the process runs."""
        return {"status": "alive"}

    @app.get("/readyz", responses={503: {"description": "Not ready"}})
    async def readiness() -> dict[str, str]:
        """Fails while a server's store fails, or a worker restores, rebalances or waits for Kafka."""
        if not node.engine.ready:
            waiting = "Restoring sessions, rebalancing or waiting for Kafka."
            raise HTTPException(503, _STORE_FAILED if isinstance(node.engine, Embedded) else waiting)
        return {"status": "ready"}

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.exception_handler(UserError)
    async def state_failed(_: Request, error: UserError) -> Response:
        log.error("%s", error)
        return JSONResponse({"detail": _STORE_FAILED}, 503)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        """As one sentence, like every other error."""
        first = error.errors()[0]
        return JSONResponse({"detail": f"{first['loc'][-1]}: {first['msg']}."}, 422)

    for router in dashboard(node), *extras:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    _complete_description(app)
    return guard


def _take_events(app: FastAPI, engine: Embedded, max_body: int) -> None:
    body = {"schema": {"$ref": "#/components/schemas/Event"}, "example": _EXAMPLE}

    @app.post(
        "/events",
        response_model=Recommendation,
        responses={
            204: {"description": "Taken in, with no page to answer, as for a purchase"},
            413: {"description": "The body is too long"},
            422: {"description": "Not an event"},
        },
        openapi_extra={"requestBody": {"required": True, "content": {_JSON: body}}},
    )
    async def post_event(request: Request) -> Response:
        """One event, in the server's `--format`. A retry counts once, and is answered again."""
        message = bytearray()
        try:
            async for chunk in request.stream():
                message += chunk
                if len(message) > max_body:
                    raise HTTPException(413, too_large(max_body))
            answer = await engine.submit(bytes(message))
        except BadRecord as error:
            raise HTTPException(422, str(error)) from None
        except ClientDisconnect:
            return Response(status_code=400)
        return Response(answer, media_type=_JSON) if answer else Response(status_code=204)


def _take_deletions(app: FastAPI, engine: Engine) -> None:
    responses: dict[int | str, dict[str, Any]] = {
        202: {"description": "Deleted, and some worker has yet to drop its copy"},
        404: {"description": "Nothing has that id"},
        503: {"description": "Kafka or the store cannot be reached"},
    }

    async def delete(deletion: Deletion) -> Response:
        try:
            found, pending = await engine.delete(deletion)
        except TimeoutError:
            raise HTTPException(503, "Kafka cannot be reached.", {"retry-after": "1"}) from None
        outcome = deletion.outcome(deleted=found, pending=pending)
        if not found:
            return JSONResponse(outcome | {"detail": "Nothing has that id."}, 404)
        return JSONResponse(outcome, 202 if pending else 200)

    @app.delete("/sessions/{session_id:any}", responses=responses)
    async def delete_session(session_id: str) -> Response:
        """Forget a session for good."""
        return await delete(Deletion(id_in(session_id)))

    @app.delete("/visitors/{visitor_id:any}", responses=responses)
    async def delete_visitor(visitor_id: str) -> Response:
        """Forget a visitor, and every session that is named after them."""
        return await delete(Deletion(id_in(visitor_id), visitor=True))


def _complete_description(app: FastAPI) -> None:
    """Add what the guard and the message reader do out of FastAPI's sight."""
    generated = app.openapi

    def described() -> dict[str, Any]:
        description = generated()
        event = Event.model_json_schema(ref_template="#/components/schemas/{model}")
        description["components"]["schemas"] |= event.pop("$defs") | {"Event": event}
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"token": []}, {}]
        return description

    app.openapi = described  # type: ignore[method-assign]
