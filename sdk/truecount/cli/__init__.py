"""The `truecount` command."""

import io
import sys
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, entry_points, version
from typing import Annotated

import typer

from truecount.cli.commands import administration, advice, counts, harnesses, loop, prices, run
from truecount.cli.commands.send import send
from truecount.cli.output import note
from truecount.errors import TruecountError

_EXIT_CODES = {
    "invalid_argument": 2,
    "invalid_case": 2,
    "duplicate_case": 2,
    "invalid_log": 2,
    "regression": 3,
    "trials_failed": 3,
    "not_enough_data": 4,
    "over_budget": 5,
}


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        application()(arguments, prog_name="truecount")
    except (TruecountError, OSError) as error:
        # Ours name a mistake on each line. In any other, a line break may be an outsider's.
        for line in str(error).split("\n") if getattr(error, "code", "") == "invalid_case" else [str(error)]:
            note(line)
        raise SystemExit(_exit_code(error)) from None


def application() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_truecount)
    for command in (*counts.ALL, *advice.ALL, *loop.ALL, *run.ALL, *administration.ALL, send):
        app.command()(command)
    app.command("quality", help="The same as doctor.")(counts.doctor)
    imports = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Bring in a file.")
    imports.command("grades")(counts.import_grades)
    imports.command("inspect")(harnesses.import_inspect)
    imports.command("harbor")(harnesses.import_harbor)
    app.add_typer(imports, name="import")
    exports = typer.Typer(
        no_args_is_help=True, rich_markup_mode=None, help="Turn cases into a harness's tasks."
    )
    exports.command("inspect")(harnesses.export_inspect)
    exports.command("harbor")(harnesses.export_harbor)
    app.add_typer(exports, name="export")
    app.add_typer(prices.app, name="prices")
    # The service adds its commands here, so that the SDK need not know of it.
    for entry in entry_points(group="truecount.commands"):
        if isinstance(added := entry.load(), typer.Typer):
            app.add_typer(added, name=entry.name)
        else:
            app.command(entry.name)(added)
    return app


def _exit_code(error: TruecountError | OSError) -> int:
    if not isinstance(error, TruecountError):
        return 1
    return _EXIT_CODES.get(error.code, 2 if 400 <= (error.status or 0) < 500 else 1)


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
