"""`truecount send`: posts saved OTLP, and goes on past what it cannot send."""

from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from truecount.cli import saved_otlp, unsent
from truecount.cli.options import Output, Token, Url
from truecount.cli.output import Format, note, print_csv, print_json, print_lines, progress_bar
from truecount.client.connection import Connection
from truecount.client.otlp import JsonLines, Request, deliver
from truecount.client.tables import of_records
from truecount.errors import TruecountError
from truecount.recording.delivery.spool import Spool
from truecount.words import counted


def send(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            exists=True,
            help="Files, or folders of them. Default: what the SDK has kept.",
        ),
    ] = None,
    url: Url = None,
    token: Token = None,
    format: Output = Format.TABLE,
) -> None:
    """Post saved OTLP, or the spans that the SDK could not deliver."""
    files, spools = _contents(paths) if paths else ([], unsent.spools())
    total, done = sum(size for _, size, _ in files), 0
    with closing(Connection(url, token)) as connection, progress_bar("Sending") as advance_to:
        sender = _Sender(connection, lambda position: advance_to(done + position, total))
        for path, size, named in files:
            sender.send_file(path, named)
            done += size
        tally = sender.tally
        sent = f"{counted(tally['requests'], 'request')} from {counted(tally['files'], 'file')}"
        lines = [f"Sent {sent} to {connection.url}."] if files or (paths and not spools) else []
        for spool in spools:
            if spans := sender.send_spool(spool, spool.folder in map(Path.resolve, paths or ())):
                lines.append(f"Sent {counted(spans, 'kept span')} to {spool.address}.")
    if format is Format.JSON:
        print_json(tally)
    elif format is Format.CSV:
        print_csv(of_records([tally]))
    elif lines or not tally["errors"]:
        print_lines(lines or ["No spans are waiting to be sent."])
    if tally["errors"]:
        raise TruecountError(
            "not_all_sent", f"Not all was sent: {counted(tally['errors'], 'error')}.", sender.refusal
        )
    if paths and not spools and tally["skipped"] == len(files):
        raise TruecountError("nothing_to_send", f"There is no OTLP in {', '.join(map(str, paths))}.")


def _contents(paths: list[Path]) -> tuple[list[tuple[Path, int, bool]], list[Spool]]:
    """Each file, its size and whether the user named it; and the SDK's folders, which have endpoints."""
    files, spools = [], []
    spool_at = cache(Spool.at)
    for path in paths:
        for file in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            if file != path and (spool := spool_at(file.parent)):
                spools.append(spool)
            else:
                files.append((file, file.stat().st_size, file == path))
    return files, list(dict.fromkeys(spools))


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
                for part in saved_otlp.read(file, path.name):
                    if isinstance(part, saved_otlp.Fault):
                        self._error(path, part.line, part.reason)
                    else:
                        self._send(path, part)
                    if not file.closed and file.seekable():
                        self._on_progress(file.tell())
        except saved_otlp.NotOtlpError:
            if named:
                self._error(path, None, "it is not OTLP, in protobuf or in UTF-8 JSON")
            else:
                self.tally["skipped"] += 1
                note(f"Skipped {path}: not OTLP.")
        except OSError as error:
            self._error(path, None, error.strerror or str(error))
        self.tally["files"] += self.tally["requests"] > before

    def send_spool(self, spool: Spool, named: bool) -> int:
        """Returns how many spans were delivered."""
        sent = unsent.deliver(spool, named=named)
        self.tally["files"] += sent.files
        self.tally["requests"] += sent.files
        for error in sent.errors:
            self._error(spool.folder, None, error)
        return sent.spans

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
