"""The service's HTTP face."""

from functools import partial
from importlib.metadata import version
from typing import Literal

from fastapi import FastAPI
from typing_extensions import TypedDict

from truecount_api import problems, routes
from truecount_api.service import Service
from truecount_ingest import http
from truecount_queries import periods


class Health(TypedDict):
    status: Literal["ok", "degraded"]
    settles: bool
    settled_through: str | None
    recounting: bool
    pull_lag_seconds: float | None
    pull_backlog_rows: int | None


def otlp_only(service: Service) -> FastAPI:
    # The interactive pages that FastAPI offers load their scripts from elsewhere.
    app = FastAPI(title="Truecount", version=version("truecount"), docs_url=None, redoc_url=None)
    authorize = partial(service.settings.access.require_of_request, "write")
    app.include_router(http.router(service.store, authorize=authorize))
    problems.install(app)
    return app


def whole(service: Service) -> FastAPI:
    app = otlp_only(service)
    app.description = "What a correct decision costs. Every route that filters also takes `label.KEY=VALUE`."
    for router in routes.routers(service):
        app.include_router(router)

    @app.get("/healthz")
    async def health() -> Health:
        """200 once the service is ready. `degraded` means that it is failing to count or to pull."""
        status, lag = service.store.count.status, service.puller.lag if service.puller else None
        through = status.progress.settled_through
        return {
            "status": "degraded" if status.failing or (lag and lag.stalled) else "ok",
            "settles": service.store.count.settler is not None,
            "settled_through": periods.rfc3339(through) if through else None,
            "recounting": status.recount is not None,
            "pull_lag_seconds": round(lag.seconds, 1) if lag else None,
            "pull_backlog_rows": lag.backlog_rows if lag else None,
        }

    return app
