"""Prints an answer as a table, JSON or CSV. Everything that reaches the terminal passes through here."""

import csv
import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from typing import Any, TypeVar

import typer
from rich.console import Console
from rich.progress import Progress

from truecount.answers import CodedWarning, Receipt
from truecount.cli.display.layout import Heading, Lines
from truecount.client.answer import Answer
from truecount.client.tables import Table
from truecount.words import count, inert, moment

Data = TypeVar("Data", bound=Mapping[str, Any])

_QUIET_SECONDS = 20
# With their full-width forms, which some spreadsheets run too.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    SQL = "sql"


def show(answer: Answer[Data], format: Format, render: Callable[[Answer[Data]], Lines]) -> None:
    if format is Format.JSON:
        selections = {"selections": answer.selections} if answer.selections else {}
        print_json({"query": answer.query, "data": answer.data, "warnings": answer.warnings} | selections)
        return
    if format is Format.CSV:
        print_csv(answer.to_table())
    elif format is Format.SQL:
        _print_sql(answer.query["sql"])
    else:
        print_lines([*render(answer), "", receipt(answer.query)])
    warn(answer.warnings)


def print_lines(lines: Lines) -> None:
    for line in lines:
        typer.secho(inert(line), bold=True) if isinstance(line, Heading) else typer.echo(inert(line))


def _print_sql(sql: str) -> None:
    """A pipe gets it unchanged, since an escaped value would select other decisions."""
    if sys.stdout.isatty():
        print_lines(sql.split("\n"))
    else:
        print(sql, flush=True)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_csv(table: Table, *, header: bool = True) -> None:
    columns, rows = table
    csv.writer(sys.stdout, lineterminator="\n").writerows(
        map(_cell, row) for row in [columns] * header + rows
    )
    # Now, while a closed pipe can still be met quietly.
    sys.stdout.flush()


def note(message: str) -> None:
    # Not typer.echo, which would write past a progress bar's redirection.
    print(inert(message), file=sys.stderr)


def warn(warnings: list[CodedWarning]) -> None:
    for warning in warnings:
        note(f"Warning ({warning['code']}): {warning['message']}")


def receipt(query: Receipt) -> str:
    made_by = f"{query['name']} v{query['version']} {query['sha256'][:8]}"
    as_of = f", as of {moment(query['settled_through'])}" if query["settled_through"] else ""
    return f"{made_by}, rules {query['rules_version']}, config {query['config_sha256'][:8]}{as_of}"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function of what is done and the total. Off a terminal, a line now and then is the bar."""
    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(title, total=None)
        said = time.monotonic()

        def advance_to(done: int, total: int | None) -> None:
            nonlocal said
            bar.update(task, completed=done, total=total)
            if bar.disable and time.monotonic() - said > _QUIET_SECONDS:
                said = time.monotonic()
                note(f"{title}: {done:,} of {count(total)}.")

        yield advance_to


def _cell(value: object) -> object:
    if isinstance(value, dict | list | bool):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = "\n".join(map(inert, value.split("\n")))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t") else text
