"""The route that gives a statement as a file. A file has no envelope, so it is no endpoint or MCP tool."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Response
from fastapi.security import HTTPBearer
from pydantic import Field

from truecount_api.answers.books.exports.page import page
from truecount_api.answers.books.exports.workbook import workbook
from truecount_api.answers.books.statements.parameters import StatementParameters
from truecount_api.answers.books.statements.shapes import Statement
from truecount_api.answers.envelope import Answer
from truecount_api.endpoints import ENDPOINTS
from truecount_api.http import rest
from truecount_api.http.problems import DOCUMENTED
from truecount_api.server.service import Service


class _Export(NamedTuple):
    media_type: str
    write: Callable[[Answer[Statement], datetime], bytes]


_EXPORTS = {
    "html": _Export("text/html", page),
    "xlsx": _Export("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", workbook),
}
_LONGEST_NAME = 50  # characters of up to four bytes, where a file's name may have 255 bytes


class ExportParameters(StatementParameters):
    format: Literal["html", "xlsx"] = Field("html", description="A page to print, or an Excel workbook.")


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/api/v1", responses=DOCUMENTED)
    [statement] = (its for its in ENDPOINTS if its.name == "statement")

    @routes.get(
        f"{statement.path}/export",
        operation_id="export_statement",
        tags=[statement.role],
        dependencies=[
            Depends(HTTPBearer(auto_error=False)),
            Depends(rest.guard(statement.role, ExportParameters)),
        ],
        response_class=Response,
        responses={200: {"content": {its.media_type: {} for its in _EXPORTS.values()}}},
    )
    def export(name: str, asked: Annotated[ExportParameters, Query()]) -> Response:
        """A statement as one page to print, or as an Excel workbook."""
        answer, kind = statement.call(service, name=name, asked=asked), _EXPORTS[asked.format]
        headers = {
            "Content-Disposition": attachment(name, asked.format),
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(kind.write(answer, datetime.now(UTC)), media_type=kind.media_type, headers=headers)

    return routes


def attachment(name: str, suffix: str) -> str:
    """Only letters and digits of the name reach the header. RFC 6266 has a second form, beyond ASCII."""
    plain, full = (
        "-".join(["statement", *re.findall(r"\w+", name[:_LONGEST_NAME], flags)]) + f".{suffix}"
        for flags in (re.ASCII, re.UNICODE)
    )
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(full)}"
