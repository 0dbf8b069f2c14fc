"""An empty service that lasts for one command: for `truecount demo`, and for `truecount gate --offline`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from truecount_api.cli.serve import started, stop_signal
from truecount_api.server.settings import Settings


@contextmanager
def scratch(port: int = 0) -> Iterator[str]:
    """Gives its URL."""
    with TemporaryDirectory(prefix="truecount-") as folder:
        settings = Settings(
            port=port, data_dir=Path(folder), config_folder=Path(folder), otlp_http_port=0, otlp_grpc_port=0
        )
        with started(settings) as url:
            yield url


def demo(
    keep_serving: Annotated[bool, typer.Option("--serve", help="Leave the service up afterwards.")] = False,
    loop: Annotated[
        bool, typer.Option("--loop", help="Take a failure online to a case, and its fix back.")
    ] = False,
    of_books: Annotated[
        bool, typer.Option("--books", help="Close a month, explain a change, and check a bill.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8420 with --serve, else any.")
    ] = None,
) -> None:
    """Run the toy world through a scratch service, and print what a correct decision cost."""
    from toyworld.demos import books, counting, failures

    if loop and of_books:
        raise typer.BadParameter("Give --loop or --books, not both.")
    if port is None:
        port = Settings.port if keep_serving else 0
    with scratch(port) as url:
        stop = stop_signal()
        (failures if loop else books if of_books else counting).show(url)
        if keep_serving:
            typer.echo(f"\nServing at {url} until Ctrl-C. Open that in a browser.")
            stop.wait()
