"""Serves the pages. They are plain files that hold no data, and ask the REST API like any client."""

from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from truecount_api.server.service import Service
from truecount_queries.errors import NotFound

FOLDER = Path(__file__).parent / "static"
PAGES = (
    "",
    "grid",
    "compare",
    "drift",
    "judges",
    "quality",
    "candidates",
    "suite",
    "decisions",
    "decision",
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

    @routes.get("/static/settings.json")
    async def settings() -> dict[str, str | None]:
        return {"signoz": service.settings.signoz_ui}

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
