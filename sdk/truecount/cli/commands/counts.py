"""The commands that read counts and bring in files. Each asks the client, and has the answer printed."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from truecount.arguments import invalid
from truecount.cli.display import counts, decision, reports
from truecount.cli.display import spend as spending
from truecount.cli.display.layout import Lines
from truecount.cli.options import asks
from truecount.cli.output import Data, Format, print_csv, show, warn
from truecount.client import Answer, Client
from truecount.client import filters as takes


@asks(takes.Headline)
def headline(client: Client, format: Format, **filters: Any) -> None:
    show(client.headline(**filters), format, counts.headline)


@asks(takes.Breakdown)
def breakdown(client: Client, format: Format, **filters: Any) -> None:
    show(client.breakdown(**filters), format, counts.breakdown)


@asks(takes.Correction)
def correction(client: Client, format: Format, **filters: Any) -> None:
    show(client.correction(**filters), format, counts.correction)


@asks(takes.Agreement)
def agreement(client: Client, format: Format, **filters: Any) -> None:
    show(client.agreement(**filters), format, counts.agreement)


@asks(takes.Spend)
def spend(client: Client, format: Format, **filters: Any) -> None:
    show(client.spend(**filters), format, spending.spend)


@asks(takes.Runs)
def runs(
    client: Client,
    format: Format,
    id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A run's id, a trace id, a key or a conversation.")
    ] = None,
    every_page: Annotated[bool, typer.Option("--all", help="Print every page.")] = False,
    **filters: Any,
) -> None:
    """List your agents' runs, dearest first, or show one. To play a suite, see `run`."""
    check_listing(id, every_page, format)
    if id is not None:
        show(client.agent_run(id, **filters), format, spending.run)
    elif every_page:
        show_pages(client.run_pages(**filters), format, spending.runs)
    else:
        show(client.runs(**filters), format, spending.runs)


@asks(takes.Decisions)
def decisions(
    client: Client,
    format: Format,
    id: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="A decision's id, a response id, a key or a conversation."),
    ] = None,
    every_page: Annotated[bool, typer.Option("--all", help="Print every page.")] = False,
    **filters: Any,
) -> None:
    """List decisions, latest first, or explain one."""
    check_listing(id, every_page, format)
    if id is not None:
        show(client.decision(id, **filters), format, decision.explained)
    elif every_page:
        show_pages(client.decision_pages(**filters), format, reports.decisions)
    else:
        show(client.decisions(**filters), format, reports.decisions)


def check_listing(id: str | None, every_page: bool, format: Format) -> None:
    if id is not None and every_page:
        raise invalid("Give an ID or --all, not both.")
    if every_page and format is Format.SQL:
        raise invalid("Each page has its own SQL, so leave out --all.")


def show_pages(
    pages: Iterator[Answer[Data]], format: Format, render: Callable[[Answer[Data]], Lines]
) -> None:
    first = next(pages)
    if format is Format.CSV:
        # Page by page, so that an export of any size fits in memory.
        print_csv(first.to_table())
        warn(first.warnings)
        for page in pages:
            print_csv(page.to_table(), header=False)
    else:
        rows = [row for page in (first, *pages) for row in page.data["rows"]]
        cursors = dict.fromkeys(first.data.keys() & {"next", "previous"})
        show(replace(first, data=cast(Data, {**first.data, **cursors, "rows": rows})), format, render)


@asks(takes.Total)
def total(client: Client, format: Format, **filters: Any) -> None:
    show(client.total(**filters), format, reports.total)


@asks(takes.Quality)
def doctor(client: Client, format: Format, **filters: Any) -> None:
    show(client.quality(**filters), format, reports.quality)


@asks(takes.Query)
def queries(
    client: Client,
    format: Format,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The query that a receipt names.")
    ] = None,
    **options: Any,
) -> None:
    """List the queries, or print one's general form."""
    if name is None:
        show(client.queries(**options), format, reports.queries)
    else:
        show(client.query(name, **options), format, reports.query)


def _default(field: str) -> Any:
    return typer.Option(f"--{field}", metavar="TEXT", help=f"The {field} of rows that state none.")


@asks(takes.ImportGrades)
def import_grades(
    client: Client,
    format: Format,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Named .csv, .xlsx, .tsv or .jsonl.")],
    source: Annotated[str | None, _default("source")] = None,
    evaluation: Annotated[str | None, _default("evaluation")] = None,
    scope: Annotated[str | None, _default("scope")] = None,
    grader: Annotated[str | None, _default("grader")] = None,
    **options: Any,
) -> None:
    defaults = {"source": source, "evaluation": evaluation, "scope": scope, "grader": grader}
    options["defaults"] |= {field: value for field, value in defaults.items() if value is not None}
    show(client.import_grades(file, **options), format, reports.imported)


@asks(takes.Sql)
def sql(
    client: Client,
    format: Format,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One SELECT, or - for standard input.")],
    **options: Any,
) -> None:
    show(client.sql(sys.stdin.read() if query == "-" else query, **options), format, reports.rows)


@asks(takes.FilterValues)
def values(client: Client, format: Format, **options: Any) -> None:
    show(client.filter_values(**options), format, reports.as_table)


@asks(takes.Views)
def views(client: Client, format: Format, **options: Any) -> None:
    show(client.views(**options), format, reports.as_table)


ALL = (
    headline,
    breakdown,
    correction,
    agreement,
    spend,
    runs,
    decisions,
    total,
    doctor,
    queries,
    sql,
    values,
    views,
)
