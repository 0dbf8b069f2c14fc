"""Serves the pages. They are plain files that hold no data, and ask the REST API like any client."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from truecount_api.endpoints import ENDPOINTS
from truecount_api.server.service import Service
from truecount_queries.errors import NotFound

FOLDER = Path(__file__).parent / "static"
PAGES = (
    "",
    "spend",
    "runs",
    "run",
    "grid",
    "compare",
    "explain",
    "drift",
    "judges",
    "quality",
    "bills",
    "candidates",
    "suite",
    "decisions",
    "decision",
    "statements",
    "statement",
    "sql",
)
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def router(service: Service) -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    files = {path.relative_to(FOLDER).as_posix(): path for path in FOLDER.rglob("*") if path.suffix in _TYPES}

    access = service.settings.access
    asked = [endpoint.types["asked"] for endpoint in ENDPOINTS if endpoint.method == "GET"]
    parameters = sorted({name for its in asked for name in its.names()})

    @routes.get("/static/settings.json")
    async def settings(request: Request, response: Response) -> dict[str, Any]:
        """`roles` are the caller's, so that a page can check a token before it keeps it."""
        response.headers["Cache-Control"] = "no-store"
        return {
            "signoz": service.settings.signoz_ui,
            "parameters": parameters,
            "is_open": access.is_open,
            "obtainable": sorted(access.obtainable),
            "roles": sorted(access.roles(request.headers.get("authorization", ""))),
        }

    @routes.get("/static/{name:path}")
    async def file(name: str) -> Response:
        if name not in files:
            raise NotFound("There is no such file.")
        return FileResponse(files[name], media_type=_TYPES[files[name].suffix], headers=_HEADERS)

    async def page() -> Response:
        return await file("index.html")

    for name in PAGES:
        routes.add_api_route(f"/{name}", page)
    return routes
