"""Recovers from writes that the disk refused. The embedded engine only counts them, and commits the torn
part.

So we read that count. When it has risen, the statements that were running fail, and every table is loaded
again. Loading is where ClickHouse checks parts: it sets a torn one aside, and goes back to those that it
was merged from, which it keeps for a while.
"""

import errno
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import ClickHouseError

log = logging.getLogger(__name__)

WATCH_SECONDS = 3  # how often to check for merges' lost writes, which no statement would notice
KEEP_REPLACED_SECONDS = 10 * WATCH_SECONDS
SPILL_SECONDS = 0.25  # a quicker statement cannot outgrow memory, so it writes no temporary file
PROBE_BYTES = 256 * 2**10
# How long to wait for queries to release a table. Nothing is watched meanwhile, so this is well within the
# time that replaced parts are kept.
RELEASE_SECONDS = 10

_FAILED = "SELECT value FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
_LOADED = "SELECT database, name FROM system.tables WHERE engine LIKE '%MergeTree'"
_SET_ASIDE = "SELECT database, table, name FROM system.detached_parts WHERE startsWith(reason, 'broken')"


def require_room(folder: Path) -> None:
    """Raises if the disk is already full, because a table's half-written definition cannot be repaired."""
    with TemporaryFile(dir=folder) as probe:
        if sys.platform == "linux":  # where room can be reserved without writing to it
            os.posix_fallocate(probe.fileno(), 0, PROBE_BYTES)
        else:
            probe.write(bytes(PROBE_BYTES))


def drop_torn_mutations(folder: Path) -> None:
    """Deletes half-written mutation files, which would stop their tables from loading.

    A whole file has three lines. The statement that wrote a torn one has already failed.
    """
    for mutation in folder.glob("clickhouse/store/*/*/mutation_*.txt"):
        with suppress(FileNotFoundError):  # the mutation finished, and its file was removed
            if mutation.read_bytes().count(b"\n") < 3:
                mutation.unlink()


class LostWrites:
    def __init__(self, client: Client, folder: Path) -> None:
        self._client = client
        self._folder = folder
        self._lock = threading.Lock()
        self._mended: int | None = 0  # the lost writes recovered from so far; None during a reload
        self._found_damaged = self._rows(_SET_ASIDE)  # not torn by a lost write, so they are kept
        self._detached: list[str] = []
        self._mend()  # merges begin as the engine opens
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="lost-writes", daemon=True)
        self._thread.start()

    @contextmanager
    def guarding(self, *, checked: bool, needs_room: bool) -> Iterator[None]:
        """Wraps a statement, and fails it if a write was lost meanwhile. It may still have taken effect.

        A quick statement that succeeds and is not `checked` fails only for losses that others have found.
        """
        if needs_room:
            require_room(self._folder)
        while (before := self._mended) is None:
            self._mend()
        started, harmless = time.monotonic(), False
        try:
            yield
            harmless = not checked and time.monotonic() - started < SPILL_SECONDS
        finally:
            if not harmless:  # reading the count of lost writes takes milliseconds
                self._mend()
            if self._mended != before:
                raise OSError(errno.ENOSPC, "A write was lost. No space left on device, most likely.")

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._stop.wait(WATCH_SECONDS):
            with suppress(ClickHouseError, OSError):  # the next statement tries again, and reports it
                self._mend()

    def _mend(self) -> None:
        with self._lock:
            if (failed := self._failed()) != self._mended:
                self._mended = None
                self._reload()
                self._mended = failed

    def _reload(self) -> None:
        run, deadline = self._client.command, time.monotonic() + RELEASE_SECONDS
        for database, table in self._rows(_LOADED):
            with _unless_dropped():
                run(f"DETACH TABLE {database}.{table}")
                self._detached.append(f"{database}.{table}")
        while self._detached:
            with _unless_dropped():
                self._attach(self._detached[-1], deadline)
            self._detached.pop()
        torn = self._rows(_SET_ASIDE) - self._found_damaged
        for database, table, part in torn:
            run(
                f"ALTER TABLE {database}.{table} DROP DETACHED PART '{part}' SETTINGS allow_drop_detached = 1"
            )
        log.warning("The disk refused a write. Tables were loaded again; torn parts dropped: %d.", len(torn))

    def _attach(self, table: str, deadline: float) -> None:
        while True:
            drop_torn_mutations(self._folder)
            try:
                self._client.command(f"ATTACH TABLE {table}")
                return
            except ClickHouseError as error:
                if "still used" not in str(error) or time.monotonic() > deadline:
                    raise
            # The running queries hold the table, and would fail in any case.
            self._client.command("KILL QUERY WHERE query_id != queryID() ASYNC")
            time.sleep(0.05)

    def _failed(self) -> int:
        return int(self._client.raw_query(_FAILED) or 0)

    def _rows(self, sql: str) -> set[tuple[str, ...]]:
        return set(map(tuple, self._client.query(sql).result_rows))


@contextmanager
def _unless_dropped() -> Iterator[None]:
    """Ignores the error for a table that an already running statement has dropped."""
    try:
        yield
    except ClickHouseError as error:
        if getattr(error, "name", None) not in ("UNKNOWN_TABLE", "UNKNOWN_DATABASE"):
            raise
