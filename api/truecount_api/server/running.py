"""Starts the service's parts in order, and stops them so that nothing acknowledged is lost."""

import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import uvicorn
from starlette.types import Receive, Scope, Send

from truecount_api.http import app
from truecount_api.server.config_watch import ConfigWatch
from truecount_api.server.service import Service
from truecount_api.server.settings import Settings
from truecount_ingest.graders.schedule import Schedule
from truecount_ingest.otlp import grpc
from truecount_ingest.signoz.puller import Puller
from truecount_queries.admin import in_force
from truecount_queries.admin.retention import Retention
from truecount_queries.clickhouse.engine import Engine, EngineFault, refusal
from truecount_queries.errors import Invalid
from truecount_queries.store import Store

DRAIN_SECONDS = 10
# While a round counts, other threads wait this long for the interpreter after each system call.
SWITCH_SECONDS = 0.0005


@contextmanager
def running(settings: Settings) -> Iterator[str]:
    """Serves for as long as the context lasts, and gives the URL."""
    settings.access.check_listening_on(settings.host)
    if settings.signoz and not settings.clickhouse_url:
        raise Invalid("--signoz reads SigNoz's ClickHouse, so it needs --clickhouse-url too.")
    if settings.backup_dir and settings.clickhouse_url:
        raise Invalid("--backup-dir is for an embedded store; a server uses its own backups.allowed_path.")
    if settings.signoz_ui and not settings.signoz_ui.startswith(("http://", "https://")):
        raise Invalid("--signoz-ui must look like http://HOST:8080.")
    retention = Retention(settings.keep_content, settings.keep_raw)
    config = ConfigWatch(settings)
    sys.setswitchinterval(SWITCH_SECONDS)
    with ExitStack() as stack:
        sockets = [stack.enter_context(_listen(settings.host, settings.port, "--port"))]
        port = sockets[0].getsockname()[1]
        if settings.otlp_http_port not in (0, port):
            sockets.append(
                stack.enter_context(_listen(settings.host, settings.otlp_http_port, "--otlp-http-port"))
            )
        if settings.clickhouse_url:
            engine = Engine.on_server(settings.clickhouse_url, settings.database)
        else:
            engine = Engine.in_folder(settings.data_dir, settings.database, settings.backup_dir)
        stack.enter_context(closing(engine))
        try:
            store = stack.enter_context(closing(Store(engine, config.given, retention, settings.max_backlog)))
        except EngineFault as fault:
            cause = fault.detail if engine.embedded else f"ClickHouse {refusal(fault)}"
            raise Invalid(f"The store cannot be set up: {cause}") from None
        config.start(store)
        stack.callback(config.close)
        puller = None
        if settings.signoz:
            puller = Puller(
                store.signoz_copier(),
                settings.sweep_seconds,
                leads=lambda: bool(store.count.settler),
                uncounted=lambda: store.count.status.backlog_rows,
            )
            puller.start()
            stack.callback(puller.close)
        graders = stack.enter_context(closing(Schedule(store, with_signoz=settings.signoz)))
        service = Service(settings, store, config, graders, puller)
        if settings.otlp_grpc_port:
            authorize = partial(settings.access.require, "write")
            receiver = grpc.start(store, settings.host, settings.otlp_grpc_port, authorize=authorize)
            stack.callback(lambda: receiver.stop(DRAIN_SECONDS).wait())

        in_force.report(engine, retention, config.given)
        whole, otlp_only = app.whole(service), app.otlp_only(service)

        async def by_port(scope: Scope, receive: Receive, send: Send) -> None:
            await (whole if scope["server"][1] == port else otlp_only)(scope, receive, send)

        server = uvicorn.Server(
            uvicorn.Config(
                by_port,
                lifespan="off",
                log_config=None,
                log_level="warning",
                proxy_headers=False,
                timeout_graceful_shutdown=DRAIN_SECONDS,
                timeout_keep_alive=75,
            )
        )
        thread = threading.Thread(target=server.run, args=(sockets,), name="http")
        thread.start()
        try:
            yield f"http://{f'[{settings.host}]' if ':' in settings.host else settings.host}:{port}"
        finally:
            server.should_exit = True
            thread.join()


def _listen(host: str, port: int, flag: str) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        raise Invalid(f"Cannot listen on {host} port {port} ({cause}); choose another with {flag}.") from None
    # Connections inherit this. Without it, each reply on a kept-alive one waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
