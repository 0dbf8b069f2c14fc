"""`truecount serve`. Every command imports this module, so the service is imported only when it is run."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from truecount.errors import TruecountError
from truecount_api.server import logs
from truecount_api.server.access import Access
from truecount_api.server.settings import Settings
from truecount_queries.errors import Problem

log = logging.getLogger("truecount")


def _option(name: str, help: str, **more: Any) -> Any:
    return typer.Option(f"--{name.replace('_', '-')}", envvar=f"TRUECOUNT_{name.upper()}", help=help, **more)


def _port(name: str, help: str) -> Any:
    return _option(name, help, min=0, max=65535)


def serve(
    host: Annotated[str, _option("host", "The address to listen on.")] = Settings.host,
    port: Annotated[int, _port("port", "REST, and OTLP/HTTP too.")] = Settings.port,
    data_dir: Annotated[Path, _option("data_dir", "Where the embedded store lives.")] = Settings.data_dir,
    otlp_http_port: Annotated[int, _port("otlp_http_port", "0 is off.")] = Settings.otlp_http_port,
    otlp_grpc_port: Annotated[int, _port("otlp_grpc_port", "0 is off.")] = Settings.otlp_grpc_port,
    config: Annotated[
        Path | None,
        _option("config", "The config file. Default: truecount.toml in the working directory."),
    ] = None,
    clickhouse_url: Annotated[
        str | None, _option("clickhouse_url", "Use this server, as http://USER:PASSWORD@HOST:8123.")
    ] = None,
    database: Annotated[str, _option("database", "Our database.")] = Settings.database,
    signoz: Annotated[bool, _option("signoz", "Pull from SigNoz's tables on that server.")] = False,
    sweep_seconds: Annotated[
        float, _option("sweep_seconds", "How often to look for late rows in all of SigNoz.", min=0.1)
    ] = Settings.sweep_seconds,
    read_token: Annotated[str | None, _option("read_token", "Lets its bearer read.")] = None,
    write_token: Annotated[str | None, _option("write_token", "Lets its bearer send data.")] = None,
    admin_token: Annotated[str | None, _option("admin_token", "Lets its bearer do anything.")] = None,
    allow_unauthenticated: Annotated[
        bool, _option("allow_unauthenticated", "Listen beyond loopback with no token.")
    ] = False,
    allow_host: Annotated[
        list[str] | None, _option("allow_host", "With no token, answer to this name too. Repeatable.")
    ] = None,
    backup_dir: Annotated[
        Path | None, _option("backup_dir", "Where an embedded store's backups lie. Default: in --data-dir.")
    ] = None,
    keep_content: Annotated[
        str | None,
        _option("keep_content", "How long content is kept, or forever. Default: as last set, or 30d."),
    ] = None,
    keep_raw: Annotated[
        str | None, _option("keep_raw", "How long raw rows are kept. Default: as last set, or forever.")
    ] = None,
    max_backlog: Annotated[
        int, _option("max_backlog", "Refuse data while so many rows wait to be counted.", min=1)
    ] = Settings.max_backlog,
    signoz_ui: Annotated[
        str | None, _option("signoz_ui", "SigNoz's address in a browser, for the pages' links to traces.")
    ] = None,
    log_format: Annotated[
        logs.LogFormat | None, _option("log_format", "Default: text on a terminal, else json.")
    ] = None,
) -> None:
    """Receive OTLP, keep the count, and answer over REST."""
    logs.configure(log_format)
    hosts = tuple(name for names in allow_host or () for name in names.split(","))
    access = Access(read_token, write_token, admin_token, allow_unauthenticated, hosts)
    settings = Settings(
        host,
        port,
        data_dir,
        otlp_http_port,
        otlp_grpc_port,
        config,
        clickhouse_url,
        database,
        signoz,
        sweep_seconds,
        access,
        backup_dir,
        keep_content,
        keep_raw,
        max_backlog,
        signoz_ui,
    )
    with started(settings) as url:
        stop = stop_signal()
        log.info("Truecount is ready at %s", url, extra={"url": url})
        stop.wait()


@contextmanager
def started(settings: Settings) -> Iterator[str]:
    """Serves for as long as the context lasts, and gives the URL. Its errors are the command line's."""
    from truecount_api.server.running import running
    from truecount_ingest.otlp.http import status_of

    try:
        with running(settings) as url:
            yield url
    except Problem as problem:
        raise TruecountError(problem.code, str(problem), status_of(problem)) from None


def stop_signal() -> threading.Event:
    """An event that is set when the process is told to stop."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop
