"""The service's HTTP face."""

from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.datastructures import Headers
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from truecount_api.http import downloads, monitoring, problems, rest
from truecount_api.server.service import Service
from truecount_api.web import pages
from truecount_ingest.other_tools.langfuse import http as langfuse
from truecount_ingest.otlp import http


def otlp_only(service: Service) -> FastAPI:
    # The interactive pages that FastAPI offers load their scripts from elsewhere.
    app = FastAPI(title="Truecount", version=version("truecount"), docs_url=None, redoc_url=None)
    authorize = partial(service.settings.access.require_of_request, "write")
    app.include_router(http.router(service.store, authorize=authorize))
    app.include_router(langfuse.router(service.store, authorize))
    problems.install(app)
    return app


def whole(service: Service) -> FastAPI:
    app = otlp_only(service)
    app.description = "What a correct decision costs. Every route that filters also takes `label.KEY=VALUE`."
    app.state.service = service
    app.include_router(rest.router())
    app.include_router(downloads.router(service))
    app.include_router(pages.router(service))
    app.router.routes.append(Route("/mcp", _Mcp(service), methods=["POST"]))

    @app.get("/healthz")
    async def health() -> monitoring.Health:
        """200 once the service is ready. `degraded` means that some part of its work fails."""
        return monitoring.health(service)

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics(request: Request) -> Response:
        """For Prometheus."""
        service.settings.access.require_of_request("read", request.headers)
        return Response(monitoring.metrics(service), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app


@dataclass
class _Mcp:
    service: Service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.service.settings.access.require_of_request("read", Headers(scope=scope))
        from truecount_api.http import mcp

        await mcp.serve(self.service, scope, receive, send)
