"""The service's HTTP face."""

from importlib.metadata import version
from pathlib import Path
from typing import Literal

from fastapi import FastAPI
from typing_extensions import TypedDict

from truecount_api import problems, routes
from truecount_ingest import http
from truecount_queries import periods
from truecount_queries.store import Store


class Health(TypedDict):
    status: Literal["ok", "degraded"]
    settled_through: str | None
    recounting: bool


def otlp_only(store: Store) -> FastAPI:
    # The interactive pages that FastAPI offers load their scripts from elsewhere.
    app = FastAPI(title="Truecount", version=version("truecount"), docs_url=None, redoc_url=None)
    app.include_router(http.router(store))
    problems.install(app)
    return app


def whole(store: Store, config: Path | None) -> FastAPI:
    app = otlp_only(store)
    app.description = "What a correct decision costs. Every route that filters also takes `label.KEY=VALUE`."
    app.include_router(routes.router(store, config))

    @app.get("/healthz")
    async def health() -> Health:
        """200 once the service is ready. `degraded` means that it is receiving, and failing to count."""
        status = store.settler.status
        through = status.progress.settled_through
        return {
            "status": "degraded" if status.failing else "ok",
            "settled_through": periods.rfc3339(through) if through else None,
            "recounting": status.recount is not None,
        }

    return app
