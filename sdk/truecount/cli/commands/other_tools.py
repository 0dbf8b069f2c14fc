"""The commands that bring in what Langfuse, Phoenix and LangSmith export."""

from pathlib import Path
from typing import Annotated, Any

import typer

from truecount.answers import ImportedExports
from truecount.cli.display.layout import Heading, Lines, table
from truecount.cli.options import asks
from truecount.cli.output import Format, progress_bar, show
from truecount.client import Answer, Client
from truecount.client import filters as takes
from truecount.client.exports import Tool
from truecount.words import counted

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", exists=True, help="CSV, JSON, JSON Lines or Parquet, perhaps gzipped; or folders."
    ),
]


@asks(takes.ImportExports)
def import_langfuse(client: Client, format: Format, files: Files, **options: Any) -> None:
    """Bring in Langfuse's exported observations and scores."""
    _import("langfuse", client, format, files, options)


@asks(takes.ImportExports, only="dry_run withdraw wait")
def import_phoenix(client: Client, format: Format, files: Files, **options: Any) -> None:
    """Bring in Phoenix's annotations."""
    _import("phoenix", client, format, files, options)


@asks(takes.ImportExports, only="dry_run withdraw wait")
def import_langsmith(client: Client, format: Format, files: Files, **options: Any) -> None:
    """Bring in LangSmith's feedback."""
    _import("langsmith", client, format, files, options)


def _import(tool: Tool, client: Client, format: Format, files: list[Path], options: dict[str, Any]) -> None:
    with progress_bar("Importing") as advance_to:
        answer = client.import_exports(tool, *files, on_progress=advance_to, **options)
    show(answer, format, _report)


def _report(answer: Answer[ImportedExports]) -> Lines:
    data = answer.data
    read = counted(data["scores"], "score")
    if data["observations"]:
        read = f"{counted(data['observations'], 'observation')} and {read}"
    yield Heading(f"Dry run: read {read}, and stored nothing" if data["dry_run"] else f"Imported {read}")
    if data["already_traced"]:
        yield f"  Observations that were here already: {data['already_traced']:,}"
    if data["skipped"]:
        yield f"  Rows left out: {data['skipped']:,}"
    if data["withdrawn"]:
        yield f"  Scores {'to take' if data['dry_run'] else 'taken'} back: {data['withdrawn']:,}"
    if not data["scores"]:
        return
    yield f"  Matched a decision: {data['matched']:,}"
    yield f"  Unmatched: {data['unmatched']:,}"
    yield from (f"    - {example}" for example in data["unmatched_examples"])
    if data["unplaced"]:
        yield f"  Span not found: {data['unplaced']:,}"
        yield from (f"    - {example}" for example in data["unplaced_examples"])
    yield ""
    rows = (
        [its["evaluation"], its["source"], f"{its['scores']:,}", f"{its['matched']:,}"]
        for its in data["evaluations"]
    )
    yield from table(["Evaluation", "Source", "Scores", "Matched"], rows, text=[0], figures=2)
