"""The routes that Langfuse's SDKs call, so that they work with only their host and keys changed."""

import asyncio
import base64
import json
import secrets
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from truecount_ingest.other_tools.exports import Export, Json
from truecount_ingest.other_tools.langfuse import scores
from truecount_ingest.other_tools.scores import Score, latest
from truecount_ingest.otlp import http, signals
from truecount_ingest.otlp.body import read_body
from truecount_ingest.otlp.memory_budget import MemoryBudget
from truecount_queries import meters
from truecount_queries.errors import Invalid, NotFound, TooLarge, Unauthorized, Undecodable
from truecount_queries.intake.raw import Sink, encoded

MAX_BODY_BYTES = 8 * 2**20  # the SDKs send up to 2.5 MB
MAX_SCORES = 10_000

_NAME = {"id": "truecount", "name": "Truecount"}


class _Outcome(NamedTuple):
    """What became of one item of a batch."""

    id: str
    complaint: str = ""
    score: Score | None = None


_Read = Callable[[Json, int, int], _Outcome]  # takes an item, its position and the time


def router(sink: Sink, authorize: http.Authorize) -> APIRouter:
    """`authorize` gets the secret key as a bearer token."""
    routes = APIRouter(prefix="/api/public", include_in_schema=False)

    def by_secret_key(headers: Mapping[str, str]) -> None:
        try:
            authorize({**headers, "authorization": _as_bearer(headers.get("authorization", ""))})
        except Unauthorized:
            raise Unauthorized("Langfuse's secret key must be Truecount's write token.") from None

    async def received(request: Request) -> Json:
        by_secret_key(request.headers)
        with MemoryBudget() as budget:
            return await asyncio.to_thread(_decoded, await read_body(request, MAX_BODY_BYTES, budget))

    async def stored(items: list[Json], read: _Read) -> list[_Outcome]:
        try:
            outcomes = await asyncio.to_thread(_read_all, items, read)
            if kept := latest(its.score for its in outcomes if its.score):
                await http.until_stored(sink.submit(spans=encoded(its.span() for its in kept)))
        except Exception as error:
            raise signals.refused(error) from None
        meters.REJECTED.inc(sum(bool(its.complaint) for its in outcomes))
        return outcomes

    routes.include_router(http.router(sink, authorize=by_secret_key), prefix="/otel")

    @routes.post("/scores")
    async def take_scores(request: Request) -> Response:
        """Version 5 sends a list. The API's other clients send one score."""
        body = await received(request)
        outcomes = await stored(body if isinstance(body, list) else [body], _of_score)
        errors = [{"message": its.complaint} for its in outcomes if its.complaint]
        if not isinstance(body, list):
            return JSONResponse(errors[0], 400) if errors else JSONResponse({"id": outcomes[0].id})
        if not errors:
            return JSONResponse({"message": "Accepted"}, 202)
        counts = {"accepted": len(outcomes) - len(errors), "rejected": len(errors)}
        return JSONResponse({**counts, "errors": errors}, 207)

    @routes.post("/ingestion")
    async def take_events(request: Request) -> Response:
        """Versions 3 and 4 send scores as events."""
        body = await received(request)
        if not (isinstance(body, dict) and isinstance(events := body.get("batch"), list)):
            raise Undecodable("The body must be a JSON object whose `batch` is a list.")
        outcomes = await stored(events, _of_event)
        successes = [{"id": its.id, "status": 201} for its in outcomes if not its.complaint]
        errors = [
            {"id": its.id, "status": 400, "message": its.complaint} for its in outcomes if its.complaint
        ]
        return JSONResponse({"successes": successes, "errors": errors}, 207)

    @routes.get("/projects")
    async def projects(request: Request) -> Response:
        """For `auth_check` and `get_trace_url`."""
        by_secret_key(request.headers)
        return JSONResponse({"data": [{**_NAME, "organization": _NAME, "metadata": {}}]})

    @routes.post("/media")
    async def media(request: Request) -> Response:
        """Media is not kept. Given no address, the SDK skips the upload."""
        body = await received(request)
        digest = str(body.get("sha256Hash", "")) if isinstance(body, dict) else ""
        media_id = _printable(digest).replace("+", "-").replace("/", "_")[:22]
        return JSONResponse({"uploadUrl": None, "mediaId": media_id}, 201)

    @routes.get("/health")
    async def health() -> Response:
        return JSONResponse({"status": "OK", "version": _NAME["name"]})

    @routes.api_route("/{_:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
    async def other() -> Response:
        raise NotFound(
            "Of Langfuse's API, Truecount takes only traces and scores. Prompts and datasets stay there."
        )

    return routes


def _as_bearer(authorization: str) -> str:
    scheme, _, keys = authorization.partition(" ")
    if scheme.lower() != "basic":
        return authorization
    try:
        return "Bearer " + base64.b64decode(keys).decode().partition(":")[2]
    except ValueError:
        return ""


def _decoded(body: bytes) -> Json:
    try:
        found: Json = json.loads(body, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        raise Undecodable("The body is not JSON, or is nested too deep.") from None
    return found


def _read_all(items: list[Json], read: _Read) -> list[_Outcome]:
    if len(items) > MAX_SCORES:
        raise TooLarge(f"The body holds over {MAX_SCORES:,} scores; send fewer at a time.")
    now = time.time_ns()
    return [read(item, position, now) for position, item in enumerate(items)]


def _of_event(event: Json, position: int, now: int) -> _Outcome:
    stated = event if isinstance(event, dict) else {}
    own_id, kind, body = _printable(stated.get("id", "")), stated.get("type"), stated.get("body")
    if kind == "score-create":
        timed = {"timestamp": stated.get("timestamp"), **body} if isinstance(body, dict) else body
        return _of_score(timed, position, now)._replace(id=own_id)
    if kind == "sdk-log":
        return _Outcome(own_id)
    return _Outcome(own_id, "Only scores are taken here. Send traces as OTLP, as Langfuse's SDKs now do.")


def _of_score(stated: Json, position: int, now: int) -> _Outcome:
    if not isinstance(stated, dict):
        return _Outcome("", "A score must be a JSON object.")
    own_id = _printable(stated.get("id") or secrets.token_hex(8))
    name = f"The batch with the score {own_id}"
    try:
        entry = next(iter(Export.of_objects(name, [stated | {"id": own_id}], scores.FIELDS, position)))
        score = scores.sent(entry, now + position)  # of two that state no time, the lower is the later
    except Invalid as error:
        return _Outcome(own_id, str(error))
    if not score:
        return _Outcome(own_id, f"The score {own_id} is about a whole dataset run, which is no decision.")
    return _Outcome(own_id, score=score)


def _printable(value: Json) -> str:
    return str(value)[:1000].encode(errors="replace").decode()
