"""`truecount statement`: close a period's figures, and ask for them later."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from truecount import books
from truecount.arguments import invalid
from truecount.cli.commands.counts import check_listing, show_pages
from truecount.cli.display import statements as display
from truecount.cli.options import Token, Url, asks
from truecount.cli.output import Format, note, progress_bar, show
from truecount.client import Answer, Client, filters

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Freeze a period's figures, and see what has changed."
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The statement's name.")]
_MOST_VALUES = 20  # of a breakdown that was not asked for


@app.command()
@asks(filters.CloseStatement)
def close(
    client: Client,
    format: Format,
    period: Annotated[
        str | None,
        typer.Argument(metavar="[PERIOD]", help="Such as 2026-10, 2026-Q4, 2026, a day, or A..B."),
    ] = None,
    **options: Any,
) -> None:
    """Freeze a period's figures under a name, which is the period unless you give --name."""
    with progress_bar("Closing"):
        answer = client.close_statement(period, **options)
    show(answer, format, partial(display.closed, most=_MOST_VALUES))


@app.command("list")
@asks(filters.Statements)
def list_statements(client: Client, format: Format, **options: Any) -> None:
    show(client.statements(**options), format, display.listed)


@app.command("show")
@asks(filters.Statement)
def show_statement(client: Client, format: Format, name: Name, **options: Any) -> None:
    """Show what was reported, what is true now, and why. As CSV it is the bridge, or with --by the lines."""
    with progress_bar("Restating"):
        answer: Answer[books.Statement] = client.statement(name, **options)
    if options["by"]:
        show(replace(answer, shape="StatementLine"), format, display.statement)
    else:
        show(answer, format, partial(display.statement, most=_MOST_VALUES))


@app.command()
@asks(filters.StatementDecisions)
def decisions(
    client: Client,
    format: Format,
    name: Name,
    cause: Annotated[
        str, typer.Option("--cause", metavar="CAUSE", help=f"One of: {', '.join(display.CAUSES)}.")
    ],
    every_page: Annotated[bool, typer.Option("--all", help="Print every page.")] = False,
    **options: Any,
) -> None:
    """List the decisions behind one line of a statement's bridge."""
    check_listing(None, every_page, format)
    if every_page:
        show_pages(
            client.statement_decision_pages(name, cast(Any, cause), **options), format, display.changed
        )
    else:
        show(client.statement_decisions(name, cast(Any, cause), **options), format, display.changed)


@app.command()
def export(
    name: Name,
    file: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Its name ends in .html or .xlsx.")
    ],
    by: Annotated[
        list[str] | None,
        typer.Option("--by", metavar="TEXT", help="A breakdown. label.KEY is a chargeback. Repeatable."),
    ] = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Save a statement as one page to print, or as an Excel workbook."""
    suffix = file.suffix.lower()
    if suffix not in (".html", ".htm", ".xlsx"):
        raise invalid(f"{file} must end in .html or .xlsx. For a PDF, print the page from a browser.")
    with Client(url, token=token) as client, progress_bar("Exporting"):
        content = client.export_statement(name, "xlsx" if suffix == ".xlsx" else "html", by=by or None)
    try:
        file.write_bytes(content)
    except OSError as error:
        raise invalid(f"Cannot write {file}: {error.strerror}.") from None
    note(f"Wrote {file}.")
