"""The tree of commands."""

from importlib.metadata import PackageNotFoundError, entry_points, version
from typing import Annotated

import typer

from truecount.cli.commands import (
    administration,
    advice,
    bill_import,
    counts,
    graders,
    harnesses,
    loop,
    other_tools,
    prices,
    reconciliation,
    run,
    setup,
    statements,
)
from truecount.cli.commands.send import send


def application() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_truecount)
    for command in (*setup.ALL, *counts.ALL, *advice.ALL, *loop.ALL, *run.ALL, *administration.ALL, send):
        app.command()(command)
    for command in reconciliation.ALL:
        app.command()(command)
    app.command("quality", help="The same as doctor.")(counts.doctor)
    imports = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Bring in a file.")
    imports.command("grades")(counts.import_grades)
    imports.command("bill")(bill_import.import_bill)
    imports.command("inspect")(harnesses.import_inspect)
    imports.command("harbor")(harnesses.import_harbor)
    imports.command("langfuse")(other_tools.import_langfuse)
    imports.command("phoenix")(other_tools.import_phoenix)
    imports.command("langsmith")(other_tools.import_langsmith)
    app.add_typer(imports, name="import")
    exports = typer.Typer(
        no_args_is_help=True, rich_markup_mode=None, help="Turn cases into a harness's tasks."
    )
    exports.command("inspect")(harnesses.export_inspect)
    exports.command("harbor")(harnesses.export_harbor)
    app.add_typer(exports, name="export")
    app.add_typer(prices.app, name="prices")
    app.add_typer(graders.app, name="graders")
    app.add_typer(statements.app, name="statement")
    # The service adds its commands here, so that the SDK need not know of it.
    for entry in entry_points(group="truecount.commands"):
        if isinstance(added := entry.load(), typer.Typer):
            app.add_typer(added, name=entry.name)
        else:
            app.command(entry.name)(added)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        try:
            typer.echo(f"truecount {version('truecount')}")
        except PackageNotFoundError:
            typer.echo(f"truecount-sdk {version('truecount-sdk')}")
        raise typer.Exit


def _truecount(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """What a correct AI decision costs, and who says it was correct."""
