"""The commands that write a config file, and say whether it is in force."""

import hashlib
import itertools
import os
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import typer

from truecount import answers
from truecount.arguments import invalid
from truecount.cli.display import setup
from truecount.cli.options import asks
from truecount.cli.output import Format, note, progress_bar, show, warn
from truecount.client import Answer, Client
from truecount.client import filters as takes
from truecount.errors import TruecountError

_WAIT_SECONDS = 30  # for traces that have only just been sent
_TAKE_UP_SECONDS = 10


@asks(takes.Proposals, only="")
def init(
    client: Client,
    format: Format,
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="Where to write it.")] = Path(
        "truecount.toml"
    ),
    only_print: Annotated[bool, typer.Option("--print", help="Print the file, and write nothing.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the file, and keep the old as .bak.")
    ] = False,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Do not wait for the recount.")] = False,
) -> None:
    """Look at what has arrived, and write a commented config file."""
    if file.is_dir():
        file /= "truecount.toml"
    if os.path.lexists(file) and not (force or only_print):
        raise invalid(f"{file} exists already. See the proposals with --print, or replace it with --force.")
    answer = client.proposals(wait=_WAIT_SECONDS)
    if only_print:
        if format is Format.TABLE:
            typer.echo(answer.data["text"], nl=False)
            warn(answer.warnings)
        else:
            show(answer, format, setup.proposed)
        return
    if not (answer.data["sampled_traces"] or answer.data["evaluations"]):
        raise TruecountError(
            "empty_store",
            "No model call has arrived yet, so there is nothing to propose, and nothing was written. Point an"
            " OTLP exporter at the service, or send saved bodies with `truecount send`.",
        )

    for grader in answer.data["graders"]:
        sql = file.parent / "graders" / PurePosixPath(grader["file"]).name
        if os.path.lexists(sql):  # it may have been adapted, and be in use
            note(f"{sql} exists already, and is left as it is.")
        else:
            _write(sql, grader["sql"])
    if os.path.lexists(file):
        note(f"The old file is now {_set_aside(file)}.")
    _write(file, answer.data["text"])
    status = client.config(wait=_TAKE_UP_SECONDS)
    status = status if no_wait else _until_recounted(client, status)
    is_in_force = status.data["file_sha256"] == hashlib.sha256(answer.data["text"].encode()).hexdigest()
    show(answer, format, lambda answer: setup.written(answer, file, is_in_force))
    if not is_in_force and status.data["state"] != "pending":
        note(
            f"The service has not taken it up, since it reads {status.data['file']}. Move it there, with any"
            f" graders folder, or start the service with --config {file.absolute()}."
        )
    warn([its for its in status.warnings if its not in answer.warnings])


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(text.encode())
    except OSError as error:
        raise invalid(f"Cannot write {path}: {error.strerror}.") from None


def _set_aside(path: Path) -> Path:
    """Renames a file, and replaces no earlier copy."""
    names = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
    try:
        return path.rename(next(name for name in names if not os.path.lexists(name)))
    except OSError as error:
        raise invalid(f"Cannot replace {path}: {error.strerror}.") from None


def _until_recounted(client: Client, status: Answer[answers.ConfigStatus]) -> Answer[answers.ConfigStatus]:
    with progress_bar("Recounting") as advance_to:
        while "recounting" in (codes := {its["code"] for its in status.warnings}):
            if "settling_failed" in codes:
                break
            advance_to(status.data["rows_done"] or 0, status.data["rows_total"])
            status = client.config()
    return status


@asks(takes.Config)
def config(client: Client, format: Format, **options: Any) -> None:
    """Which config file the service reads, and whether it is in force."""
    show(client.config(**options), format, setup.config)


ALL = (init, config)
