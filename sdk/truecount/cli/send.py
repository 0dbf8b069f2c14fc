"""`truecount send`: posts saved OTLP, and goes on past what it cannot send."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from truecount.cli import saved
from truecount.cli.options import Output, Token, Url
from truecount.cli.output import Format, note, print_csv, print_json, print_lines, progress_bar
from truecount.cli.words import counted
from truecount.client.connection import Connection
from truecount.client.otlp import JsonLines, Request, deliver
from truecount.errors import TruecountError


def send(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", exists=True, help="Files, or folders of them.")
    ],
    url: Url = None,
    token: Token = None,
    format: Output = Format.TABLE,
) -> None:
    """Post saved OTLP bodies, or the collector's JSON Lines files."""
    files = list(_files(paths))
    total, done = sum(size for _, size, _ in files), 0
    with closing(Connection(url, token)) as connection, progress_bar("Sending") as advance_to:
        sender = _Sender(connection, lambda position: advance_to(done + position, total))
        for path, size, named in files:
            sender.send_file(path, named)
            done += size
    tally = sender.tally
    if format is Format.TABLE:
        sent = f"{counted(tally['requests'], 'request')} from {counted(tally['files'], 'file')}"
        print_lines([f"Sent {sent} to {connection.url}."])
    else:
        (print_json if format is Format.JSON else print_csv)(tally)
    if tally["errors"]:
        raise TruecountError(
            "not_all_sent", f"Not all was sent: {counted(tally['errors'], 'error')}.", sender.refusal
        )
    if tally["skipped"] == len(files):
        raise TruecountError("nothing_to_send", f"There is no OTLP in {', '.join(map(str, paths))}.")


def _files(paths: list[Path]) -> Iterator[tuple[Path, int, bool]]:
    """Each file, its size, and whether the user named it."""
    for path in paths:
        for file in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            yield file, file.stat().st_size, file == path


class _Sender:
    def __init__(self, connection: Connection, on_progress: Callable[[int], None]) -> None:
        self._connection = connection
        self._on_progress = on_progress
        self.tally = {"files": 0, "requests": 0, "skipped": 0, "errors": 0}
        self.refusal: int | None = None

    def send_file(self, path: Path, named: bool) -> None:
        before = self.tally["requests"]
        try:
            with path.open("rb") as file:
                for part in saved.read(file, path.name):
                    if isinstance(part, saved.Fault):
                        self._error(path, part.line, part.reason)
                    else:
                        self._send(path, part)
                    if not file.closed and file.seekable():
                        self._on_progress(file.tell())
        except saved.NotOtlpError:
            if named:
                self._error(path, None, "it is not OTLP, in protobuf or in UTF-8 JSON")
            else:
                self.tally["skipped"] += 1
                note(f"Skipped {path}: not OTLP.")
        except OSError as error:
            self._error(path, None, error.strerror or str(error))
        self.tally["files"] += self.tally["requests"] > before

    def _send(self, path: Path, request: Request) -> None:
        complaint = deliver(self._connection, request)
        lines = request.lines if isinstance(request, JsonLines) else []
        if complaint and len(lines) > 1:
            # Halving finds the line at fault and saves the others. What is sent twice counts once.
            for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
                self._send(path, JsonLines(request.signal, half))
            return
        self.tally["requests"] += not (complaint and complaint.status)
        if complaint:
            self.refusal = self.refusal or complaint.status
            self._error(path, lines[0][0] if lines else None, complaint.message)

    def _error(self, path: Path, line: int | None, reason: str) -> None:
        self.tally["errors"] += 1
        note(f"{path}{f', line {line}' if line else ''}: {reason.rstrip('.')}.")
