"""The administrator's commands. Each starts some work in the service, and follows it to its end."""

import sys
import time
from typing import Annotated, Any

import typer

from truecount import answers
from truecount.arguments import invalid
from truecount.cli.display import reports
from truecount.cli.options import asks
from truecount.cli.output import Format, note, progress_bar, show
from truecount.client import Answer, Client
from truecount.client import filters as takes
from truecount.errors import TruecountError

_POLL_SECONDS = 0.25


@asks(takes.Verify)
def verify(client: Client, format: Format, **period: Any) -> None:
    """Recount from the raw rows alone, and name each decision of a period that differs."""
    answer = client.verify(**period)
    with progress_bar("Verifying") as advance_to:
        while answer.data["running"]:
            advance_to(answer.data["rows_done"], answer.data["rows_total"])
            time.sleep(_POLL_SECONDS)
            answer = client.verify_progress()
    show(answer, format, reports.verified)
    if not answer.data["sound"]:
        raise TruecountError("unsound", "The count differs from its raw rows; `truecount rebuild` mends it.")


@asks(takes.Rebuild, only="")
def rebuild(
    client: Client,
    format: Format,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Return once the recount has started.")] = False,
) -> None:
    """Read the config file again, and recount history."""
    answer = client.rebuild()
    show(answer if no_wait else follow_recount(client, answer), format, reports.rebuild)


def follow_recount(client: Client, answer: Answer[answers.Rebuild]) -> Answer[answers.Rebuild]:
    with progress_bar("Recounting") as advance_to:
        while answer.data["running"]:
            advance_to(answer.data["rows_done"] or 0, answer.data["rows_total"])
            time.sleep(_POLL_SECONDS)
            answer = client.rebuild_progress()
            for warning in answer.warnings:
                if warning["code"] == "settling_failed":
                    raise TruecountError(warning["code"], warning["message"])
    return answer


@asks(takes.Forget)
def forget(
    client: Client,
    format: Format,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would go, and stop.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    **options: Any,
) -> None:
    """Erase a service, run, trace, key or label value for good, after showing what will go."""
    if dry_run or not yes:
        with progress_bar("Searching"):
            preview = client.forget(dry_run=True, **options)
        if dry_run or reports.found_nothing(preview.data):
            show(preview, format, reports.forgotten)
            return
        _confirm(preview)
    with progress_bar("Erasing") as advance_to:
        answer = client.forget(**options)
        while (progress := client.forget_progress().data)["running"]:
            if progress["failing"]:
                raise TruecountError("unavailable", "The erasure fails and is being retried; see the log.")
            advance_to(progress["traces_done"] or 0, progress["traces_total"])
            time.sleep(_POLL_SECONDS)
    show(answer, format, reports.forgotten)


def _confirm(preview: Answer[answers.Forgotten]) -> None:
    for line in reports.forgotten(preview):
        note(line)
    if not sys.stdin.isatty():
        raise invalid("Nothing was erased. With no terminal to ask on, add --yes.")
    typer.confirm("Erase this for good?", abort=True, err=True)


@asks(takes.Backup, only="")
def backup(
    client: Client,
    format: Format,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: the time.")] = None,
) -> None:
    """Back the store up, into the service's folder of backups."""
    with progress_bar("Backing up"):
        answer = client.backup(name)
    show(answer, format, reports.backed_up)


@asks(takes.Restore, only="")
def restore(
    client: Client,
    format: Format,
    name: Annotated[str, typer.Argument(metavar="NAME", help="In the service's folder of backups.")],
) -> None:
    """Add a backup's data to the store."""
    with progress_bar("Restoring"):
        answer = client.restore(name)
    show(answer, format, reports.restored)


ALL = (verify, rebuild, forget, backup, restore)
