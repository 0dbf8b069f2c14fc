"""The commands that bring in other harnesses' results, and turn cases into their tasks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from truecount.arguments import invalid
from truecount.cli.commands.run import Cases, SuiteReference
from truecount.cli.display.layout import table
from truecount.cli.options import Output, Token, Url
from truecount.cli.output import Format, note, print_csv, print_json, print_lines, progress_bar, warn
from truecount.client.connection import Connection
from truecount.client.tables import of_records
from truecount.errors import TruecountError
from truecount.extras import needs
from truecount.words import counted

if TYPE_CHECKING:
    from truecount.harnesses.tally import Tally
    from truecount.suite.results import Trial

Logs = Annotated[
    list[Path], typer.Argument(metavar="PATH...", exists=True, help="Files, or folders of them.")
]
Out = Annotated[Path, typer.Option(metavar="FOLDER", file_okay=False, help="Where to write.")]


def import_inspect(paths: Logs, url: Url = None, token: Token = None, format: Output = Format.TABLE) -> None:
    """Bring in Inspect's logs, under the layer benchmark."""
    with needs("inspect"):
        from truecount.harnesses import inspect_logs

    _import("inspect", inspect_logs.find(paths), inspect_logs.read, Connection(url, token), format)


def import_harbor(paths: Logs, url: Url = None, token: Token = None, format: Output = Format.TABLE) -> None:
    """Bring in Harbor's jobs, trials or trajectories, under the layer benchmark."""
    from truecount.harnesses import harbor_jobs

    _import("harbor", harbor_jobs.find(paths), harbor_jobs.read, Connection(url, token), format)


def _import(
    harness: str,
    found: Sequence[Path],
    read: "Callable[[Path, Tally], list[Trial]]",
    connection: Connection,
    format: Format,
) -> None:
    from truecount.harnesses import overlap
    from truecount.harnesses.tally import Tally, UnreadableError
    from truecount.suite import results

    if not found:
        raise invalid(f"There is nothing of {harness.title()}'s there.")
    tally, unread = Tally(), 0

    def trials(advance_to: Callable[[int, int], None]) -> "Iterator[Trial]":
        nonlocal unread
        for done, path in enumerate(found):
            advance_to(done, len(found))
            try:
                yield from map(tally.add, overlap.joined(connection, harness, read(path, tally)))
            except UnreadableError as error:
                unread += 1
                note(str(error))

    with closing(connection), progress_bar("Importing") as advance_to:
        results.send(connection, harness, trials(advance_to))
        overlap.join_by_tokens(connection, harness, [its for run in tally.runs().values() for its in run])
        traced = overlap.warnings(connection, harness, tally.runs())
    rows, warnings = tally.rows(), tally.warnings() + traced
    if format is Format.JSON:
        print_json({"data": {"rows": rows}, "warnings": warnings})
    else:
        if rows and format is Format.CSV:
            print_csv(of_records(rows))
        elif rows:
            header = [name.replace("_", " ").capitalize() for name in rows[0]]
            cells = [[f"{its:,}" if isinstance(its, int) else its for its in row.values()] for row in rows]
            print_lines(table(header, cells, text=[0], figures=5))
        warn(warnings)
    if unread:
        raise TruecountError(
            "invalid_log", f"{counted(unread, 'file')} could not be read. The rest is imported."
        )


def export_inspect(
    paths: Cases = None,
    out: Out = Path("inspect-task"),
    suite: SuiteReference = None,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="On the suite's environment, not a replay.")
    ] = False,
) -> None:
    """Write cases as one Inspect task."""
    from truecount.harnesses import exports
    from truecount.suite.cases import case_files
    from truecount.suite.playing.isolation import contained

    chosen = case_files.load(paths or [Path("cases")])
    with contained():
        written, notes = exports.to_inspect(chosen, out, suite, interactive=interactive)
    _exported(f"Wrote {counted(written, 'case')}. Run them with: inspect eval {out / 'task.py'}", notes)


def export_harbor(paths: Cases = None, out: Out = Path("harbor-tasks"), suite: SuiteReference = None) -> None:
    """Write each case as a Harbor task, which replays its tools."""
    from truecount.harnesses import exports
    from truecount.suite.cases import case_files
    from truecount.suite.playing.isolation import contained

    with contained():
        written, notes = exports.to_harbor(case_files.load(paths or [Path("cases")]), out, suite)
    _exported(f"Wrote {counted(written, 'task')}. Run them with: harbor run --path {out}", notes)


def _exported(done: str, notes: list[str]) -> None:
    print_lines([done])
    for line in notes:
        note(line)
