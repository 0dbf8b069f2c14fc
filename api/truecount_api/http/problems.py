"""Every error as `application/problem+json`, with a stable code."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from truecount_ingest.otlp.http import status_of
from truecount_queries.clickhouse.engine import EngineFault
from truecount_queries.errors import Problem

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_FIELDS = {"title": "string", "status": "integer", "code": "string", "detail": "string"}
_SCHEMA = {
    "type": "object",
    "required": list(_FIELDS),
    "properties": {name: {"type": kind} for name, kind in _FIELDS.items()}
    | {"parameter": {"type": "string", "description": "The parameter at fault, where one is."}},
}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "content": {MEDIA_TYPE: {"schema": _SCHEMA}}}
    for status, description in (("4XX", "The request is refused."), ("5XX", "The service failed; try again."))
}


def response(
    status: int,
    code: str,
    detail: str,
    headers: Mapping[str, str] | None = None,
    parameter: str | None = None,
) -> JSONResponse:
    body = {"title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}
    body |= {"parameter": parameter} if parameter else {}
    return JSONResponse(body, status, _HEADERS.get(status, headers), MEDIA_TYPE)


def reasons(faults: Sequence[Mapping[str, Any]]) -> str:
    """Of a failed validation."""
    return " ".join(f"{'.'.join(map(str, fault['loc'])) or 'body'}: {_why(fault)}." for fault in faults[:20])


def _why(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "float_parsing":
        return f"{fault['input']!r} is not a plain number. Write one with no unit, such as 0.05 for 5%"
    return str(fault["msg"])


def install(app: FastAPI) -> None:
    @app.exception_handler(Problem)
    async def ours(_: Request, problem: Problem) -> JSONResponse:
        if isinstance(problem, EngineFault):
            log.error("An answer failed: %s", problem.detail)
        return response(status_of(problem), problem.code, str(problem), parameter=problem.parameter)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = [fault | {"loc": fault["loc"][1:]} for fault in error.errors()]
        named = next((str(fault["loc"][0]) for fault in faults if fault["loc"]), None)
        return response(422, "invalid_parameter", reasons(faults), parameter=named)

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> JSONResponse:
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{error.detail}: {request.method} {request.url.path}. /openapi.json lists the routes."
        return response(error.status_code, code, detail, error.headers)

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> JSONResponse:
        return response(500, Problem.code, "The service failed; its log says why.")
