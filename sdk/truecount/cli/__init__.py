"""The `truecount` command."""

from importlib.metadata import entry_points

import typer

from truecount.errors import TruecountError


def main() -> None:
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
    for entry in entry_points(group="truecount.commands"):
        command = entry.load()
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=entry.name)
        else:
            app.command(entry.name)(command)
    try:
        app(prog_name="truecount")
    except TruecountError as error:
        typer.echo(str(error), err=True)
        raise SystemExit(2 if 400 <= (error.status or 0) < 500 else 1) from None
