"""One way to talk to ClickHouse, whether it is embedded or a server."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from functools import partial
from logging import Logger
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Any, Self
from urllib.parse import urlsplit

import clickhouse_connect
import numpy as np
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import ClickHouseError
from numpy.typing import NDArray

from truecount_queries.clickhouse.embedded import held
from truecount_queries.clickhouse.lost_writes import LostWrites
from truecount_queries.clickhouse.server import CURE, SEVERAL_NODES, Server
from truecount_queries.errors import Invalid, Unavailable

OLDEST_VERSION = "25.8"
SETTINGS = {
    # An insert has to be on disk when it returns.
    "async_insert": 0,
    # Without this, a query that reads a view twice can see two different rounds.
    "enable_shared_storage_snapshot_in_query": 1,
    # A row and its cancellation have the same values, so an index finds both or neither.
    "use_skip_indexes_if_final": 1,
    "use_skip_indexes_if_final_exact_mode": 0,
    # Cases and labels may be as many as decisions, so their groups spill to disk rather than outgrow memory.
    "max_bytes_before_external_group_by": 300_000_000,
    "max_bytes_ratio_before_external_group_by": 0,
    # Values are written into a statement's text, so that it can be pasted into an audit exactly as it ran.
    "max_query_size": 2**26,
    "max_ast_elements": 10**7,
    "max_expanded_ast_elements": 10**8,
    # Inserts are a few megabytes each, and handing those round among threads nearly doubles their work.
    "input_format_parallel_parsing": 0,
    "input_format_json_named_tuples_as_objects": 0,
    "output_format_json_quote_64bit_integers": 0,
}
LONG_SECONDS = 86_400

Parameters = Mapping[str, Any]


class EngineFault(Unavailable):
    """ClickHouse refused or failed."""

    code = "storage_fault"

    def __init__(self, error: Exception) -> None:
        self.name: str = getattr(error, "name", None) or ""
        # True if ClickHouse answered, and not a proxy. An embedded engine's answer that quotes stray bytes
        # cannot be decoded, but is still an answer.
        self.answered = bool(getattr(error, "code", None)) or isinstance(error.__cause__, UnicodeDecodeError)
        # The engine's own message may name paths and hosts, so it is for the operator and not the caller.
        self.detail = " ".join(str(error).split())[:600]
        needed = re.search(r"necessary to have the grant (.+?)\.? \(", self.detail)
        self.missing_grant = needed[1] if needed else ""
        self.full = self.name == "NOT_ENOUGH_SPACE" or bool(
            re.search("No space left|Disk quota", self.detail)
        )
        super().__init__(
            "The store's disk is full; writes resume when it has room."
            if self.full
            else f"The store failed ({self.name or 'no answer'}); the service's log says more."
        )


class Engine:
    """A pool of clients on one database. A client runs one statement at a time."""

    def __init__(self, connect: Callable[..., Client], database: str, *, embedded: bool) -> None:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", database):
            raise Invalid(f"The database name {database!r} may hold only letters, digits and underscores.")
        self.database = database
        self.embedded = embedded
        self.backups: Path | None = None  # the backups' folder; None on a server, where we cannot reach it
        self._resources = ExitStack()
        self._idle: LifoQueue[Client] = LifoQueue()
        self._lost_writes: LostWrites | None = None  # None on a server, which reports failed writes itself
        self._server: Server | None = None
        first = self._resources.enter_context(connect())
        if not first.min_version(OLDEST_VERSION):
            raise Invalid(
                f"ClickHouse is at {first.server_version}; upgrade it to {OLDEST_VERSION} or later."
            )
        if not first.command(f"EXISTS DATABASE {database}"):
            first.command(f"CREATE DATABASE IF NOT EXISTS {database}")
        # The embedded engine is set to store an older version's format, but queries need not run as in it.
        self._settings = {"compatibility": "", **SETTINGS} if embedded else SETTINGS
        self._connect = partial(connect, database=database, settings=self._settings)

    @classmethod
    def in_folder(cls, folder: Path, database: str, backups: Path | None = None) -> Self:
        backups = backups or folder / "backups"
        try:
            with ExitStack() as opened:
                connect = opened.enter_context(held(folder, backups, OLDEST_VERSION))
                engine = cls(connect, database, embedded=True)
                engine.backups = backups
                opened.push(engine._resources)
                watching = LostWrites(opened.enter_context(engine._connect()), folder)
                engine._lost_writes = opened.enter_context(closing(watching))
                engine._resources = opened.pop_all()
                return engine
        except BlockingIOError:
            raise Invalid(f"The data folder {folder} is in use by another Truecount process.") from None
        except OSError as error:
            raise Invalid(f"The data folder {folder} cannot be used: {error.strerror}.") from None
        except ClickHouseError as error:
            raise Invalid(f"The data folder {folder} cannot be opened: {EngineFault(error).detail}") from None

    @classmethod
    def on_server(cls, url: str, database: str) -> Self:
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError
        except ValueError:
            raise Invalid("The ClickHouse URL must look like http://USER:PASSWORD@HOST:8123.") from None
        connect = partial(
            clickhouse_connect.get_client, dsn=url, interface=parts.scheme, autogenerate_session_id=False
        )
        try:
            server = Server(connect)
            engine = cls(server.connect, database, embedded=False)
            engine._server = server
            return engine
        except ClickHouseError as error:
            where = f"ClickHouse at {parts.hostname}:{parts.port or 'its default port'}"
            raise Invalid(f"{where} {refusal(EngineFault(error))}") from None

    @property
    def is_straying(self) -> bool:
        """Says whether a request has lately reached a node other than ours."""
        return bool(self._server and self._server.is_straying)

    def rows(
        self,
        sql: str,
        parameters: Parameters | None = None,
        settings: dict[str, Any] | None = None,
        *,
        checked: bool = False,
    ) -> list[dict[str, Any]]:
        """Runs a query. With `checked`, it fails if a write was lost, so no row comes from a torn part."""
        with self._client(checked=checked) as client:
            return list(client.query(sql, _bound(sql, parameters), settings).named_results())

    def columns(self, sql: str, parameters: Parameters | None = None) -> Sequence[Sequence[Any]]:
        """The result by column, which is much quicker for many rows. No rows give no columns."""
        with self._client() as client:
            return client.query(sql, _bound(sql, parameters)).result_columns

    def encoded(
        self, sql: str, fmt: str, parameters: Parameters | None = None, *, checked: bool = False
    ) -> bytes:
        """The result in one of ClickHouse's formats."""
        with self._client(checked=checked) as client:
            return client.raw_query(sql, _bound(sql, parameters), fmt=fmt)

    def numbers(self, sql: str) -> Iterator[NDArray[np.uint64]]:
        """A result that may be large, and whose columns are all UInt64, in blocks of rows."""
        with self._patient_client() as client, client.query_np_stream(sql) as blocks:
            # The client gives arrays of objects if the first block is empty, as `arrayJoin` can leave it.
            yield from (np.asarray(block, np.uint64) for block in blocks)

    def run(self, sql: str, parameters: Parameters | None = None, *, in_memory: bool = False) -> None:
        """Runs a statement. `in_memory` says that it writes nothing to disk, and skips the disk's checks."""
        needs_room = not (in_memory or sql.startswith("DROP"))
        with self._client(checked=not in_memory, needs_room=needs_room) as client:
            client.command(sql, _bound(sql, parameters))

    def run_long(self, sql: str, parameters: Parameters | None = None) -> None:
        """For a statement that may read or rewrite a whole table, and so outlast the usual timeout."""
        with self._patient_client() as client:
            client.command(sql, _bound(sql, parameters))

    def failed_checks(self, table: str) -> list[str]:
        """What is wrong with each part that does not match its checksums."""
        by_part = {"check_query_single_value_result": 0}
        with self._patient_client() as client:
            parts = client.raw_query(f"CHECK TABLE {table}", settings=by_part, fmt="JSON")
        return [part["message"] for part in json.loads(parts)["data"] if not part["is_passed"]]

    def release_memory(self) -> None:
        """Asks the embedded engine to give freed memory back at once. Not every build supports this."""
        if self.embedded:
            with suppress(EngineFault):
                self.run("SYSTEM JEMALLOC PURGE", in_memory=True)

    def beside(self, database: str) -> "Engine":
        """Another database of the same ClickHouse."""
        with self._statement(checked=True, needs_room=True):
            other = Engine(self._connect, database, embedded=self.embedded)
        other._lost_writes, other._server = self._lost_writes, self._server
        return other

    def exists(self, table: str) -> bool:
        return bool(self.rows(f"EXISTS TABLE {table}")[0]["result"])

    def is_granted(self, grant: str) -> bool:
        with self._client() as client:
            return client.command(f"CHECK GRANT {grant}") == 1

    def insert(self, table: str, rows: bytes, fmt: str = "JSONEachRow", *, in_memory: bool = False) -> None:
        """By default, `rows` are JSON objects, in an array or on a line each."""
        with self._client(checked=not in_memory, needs_room=not in_memory) as client:
            client.raw_insert(table, insert_block=rows, fmt=fmt)

    def confined(self, sql: str, limits: Mapping[str, object]) -> bytes:
        """A result as JSON, on a client of its own whose limits the query cannot lift."""
        with self._statement(), self._connect(settings=self._settings | dict(limits)) as client:
            return client.raw_query(sql, fmt="JSONCompact")

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()
        self._resources.close()

    @contextmanager
    def _client(self, *, checked: bool = False, needs_room: bool = False) -> Iterator[Client]:
        with self._statement(checked=checked, needs_room=needs_room):
            try:
                client = self._idle.get_nowait()
            except Empty:
                client = self._connect()
            try:
                if self._server:
                    self._server.renew_session(client)
                yield client
            finally:
                self._idle.put(client)

    @contextmanager
    def _patient_client(self) -> Iterator[Client]:
        patience = {} if self.embedded else {"send_receive_timeout": LONG_SECONDS}
        with self._statement(checked=True, needs_room=True), self._connect(**patience) as client:
            yield client

    @contextmanager
    def _statement(self, *, checked: bool = False, needs_room: bool = False) -> Iterator[None]:
        lost = self._lost_writes
        try:
            with (
                lost.guarding(checked=checked, needs_room=needs_room) if lost else nullcontext(),
                self._server.guarding() if self._server else nullcontext(),
            ):
                yield
        except (ClickHouseError, OSError) as error:
            raise EngineFault(error) from error


def _bound(sql: str, parameters: Parameters | None) -> dict[str, Any]:
    # Given parameters that the text does not name, the driver would format them into it by itself.
    return {name: value for name, value in (parameters or {}).items() if f"{{{name}:" in sql}


def refusal(fault: EngineFault) -> str:
    """Says why a server cannot be used, and what to do. Its own message may repeat the URL's password."""
    if fault.name in ("AUTHENTICATION_FAILED", "REQUIRED_PASSWORD", "UNKNOWN_USER"):
        return "refused the user or the password; check them in the URL, with special characters escaped."
    if fault.missing_grant:
        return (
            f"needs this user to have the grant {fault.missing_grant}; docs/guides/signoz.md lists them all."
        )
    if fault.name == SEVERAL_NODES:
        return f"is several nodes behind one address. {CURE}"
    if fault.name == "READONLY":
        return "has this user read-only; give it a profile with readonly = 0."
    if "CERTIFICATE" in fault.detail.upper():
        return "has a certificate that is not trusted; add ?ca_cert=PATH to the URL."
    if fault.name:
        return f"answered {fault.name}; its log says why."
    return "does not answer; check that it runs, and that this is its HTTP port (8123, or 8443 with https)."


def report(log: Logger, what: str, error: Exception) -> None:
    """Logs the engine's own account of a fault, and the traceback of anything else."""
    if isinstance(error, EngineFault):
        log.error("%s: %s", what, error.detail)
    else:
        log.error("%s.", what, exc_info=error)
