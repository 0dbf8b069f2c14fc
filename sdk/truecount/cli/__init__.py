"""The `truecount` command."""

import io
import sys
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, entry_points, version
from typing import Annotated

import typer

from truecount.cli import administration, choices, commands
from truecount.cli.output import note
from truecount.cli.send import send
from truecount.errors import TruecountError

_GATE_CODES = {"regression": 3, "not_enough_data": 4, "over_budget": 5}


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        application()(arguments, prog_name="truecount")
    except (TruecountError, OSError) as error:
        note(str(error))
        raise SystemExit(_exit_code(error)) from None


def application() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_truecount)
    for command in (*commands.ALL, *choices.ALL, *administration.ALL, send):
        app.command()(command)
    app.command("quality", help="The same as doctor.")(commands.doctor)
    imports = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Bring in a file.")
    imports.command("grades")(commands.import_grades)
    app.add_typer(imports, name="import")
    # The service adds its commands here, so that the SDK need not know of it.
    for entry in entry_points(group="truecount.commands"):
        if isinstance(added := entry.load(), typer.Typer):
            app.add_typer(added, name=entry.name)
        else:
            app.command(entry.name)(added)
    return app


def _exit_code(error: TruecountError | OSError) -> int:
    if isinstance(error, TruecountError) and error.code in _GATE_CODES:
        return _GATE_CODES[error.code]
    if isinstance(error, TruecountError) and (
        error.code == "invalid_argument" or 400 <= (error.status or 0) < 500
    ):
        return 2
    return 1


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
