"""OTLP over HTTP, and the HTTP status of each of the service's problems."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from typing import Any

from fastapi import APIRouter, Request, Response
from google.protobuf import json_format
from google.protobuf.message import Message
from google.rpc import code_pb2, status_pb2

from truecount_ingest.otlp import signals
from truecount_ingest.otlp.body import media_type, read_body
from truecount_ingest.otlp.memory_budget import MemoryBudget
from truecount_ingest.otlp.signals import MAX_BODY_BYTES, SIGNALS, Signal
from truecount_queries import errors
from truecount_queries.intake.raw import Sink

PROTOBUF = "application/x-protobuf"
JSON = "application/json"

_STATUSES = {
    errors.Undecodable: 400,
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.UnsupportedType: 415,
    errors.Invalid: 422,
    errors.Unavailable: 503,
}
_RPC_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    413: code_pb2.RESOURCE_EXHAUSTED,
    503: code_pb2.UNAVAILABLE,
}


Authorize = Callable[[Mapping[str, str]], None]  # takes a request's headers, and raises to refuse


def status_of(problem: errors.Problem) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(problem, kind)), 500)


def router(
    sink: Sink, max_body_bytes: int = MAX_BODY_BYTES, authorize: Authorize = lambda _: None
) -> APIRouter:
    routes = APIRouter(tags=["OTLP"])
    for signal in SIGNALS:
        routes.add_api_route(
            f"/v1/{signal.name}",
            _endpoint(signal, sink, max_body_bytes, authorize),
            methods=["POST"],
            response_class=Response,
            **_description(signal, max_body_bytes),
        )
    return routes


def _endpoint(
    signal: Signal, sink: Sink, max_body_bytes: int, authorize: Authorize
) -> Callable[[Request], Awaitable[Response]]:
    decoders = {PROTOBUF: signal.from_protobuf, JSON: signal.from_json}

    async def export(request: Request) -> Response:
        kind = media_type(request.headers.get("content-type", ""))
        try:
            authorize(request.headers)
            if kind not in decoders:
                raise errors.UnsupportedType(f"Content-Type must be {PROTOBUF} or {JSON}, not {kind!r}.")
            with MemoryBudget() as budget:
                body = await read_body(request, max_body_bytes, budget)
                reply, stored = await asyncio.wrap_future(signal.take(body, decoders[kind], sink))
                await until_stored(stored)
        except Exception as error:
            return _refusal(signals.refused(error), kind)
        return _answer(reply, kind)

    return export


async def until_stored(stored: Future[None]) -> None:
    # Shielded: the sink's future may stand for other requests too, so it must not be cancelled.
    await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(stored)), signals.STORE_TIMEOUT_SECONDS)


def _refusal(problem: errors.Problem, kind: str) -> Response:
    status = status_of(problem)
    code = _RPC_CODES.get(status, code_pb2.INVALID_ARGUMENT)
    response = _answer(status_pb2.Status(code=code, message=str(problem)), kind, status)
    if status == 503:
        response.headers["Retry-After"] = "1"
    return response


def _answer(message: Message, kind: str, status: int = 200) -> Response:
    if kind == PROTOBUF:
        return Response(message.SerializeToString(), status, media_type=PROTOBUF)
    return Response(json_format.MessageToJson(message, indent=None), status, media_type=JSON)


def _description(signal: Signal, max_body_bytes: int) -> dict[str, Any]:
    def content(**properties: object) -> dict[str, Any]:
        return {
            PROTOBUF: {"schema": {"type": "string", "format": "binary"}},
            JSON: {"schema": {"type": "object", "properties": properties}},
        }

    dropped = signal.name == "metrics"
    refusals = {
        400: "The body cannot be decoded.",
        413: f"The body is over {max_body_bytes:,} bytes, before or after decompression, or holds too much.",
        415: "The content type or encoding is not supported.",
        503: "Overload or a storage fault: send the same request again, after Retry-After seconds.",
    }
    status = content(code={"type": "integer"}, message={"type": "string"})
    return {
        "operation_id": f"export_{signal.name}",
        "summary": f"Export {signal.name}",
        "description": f"OTLP/HTTP: the request of `{signal.service}/Export`, plain, gzip or deflate.",
        "openapi_extra": {"requestBody": {"content": content()}},
        "responses": {
            200: {
                "description": "Dropped unread."
                if dropped
                else "Stored, but for what partialSuccess counts.",
                "content": content(partialSuccess={"type": "object"}),
            },
            **{code: {"description": text, "content": status} for code, text in refusals.items()},
        },
    }
