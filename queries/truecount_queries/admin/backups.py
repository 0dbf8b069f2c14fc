"""Backups, by ClickHouse's BACKUP and RESTORE."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from truecount_queries.clickhouse.engine import Engine, EngineFault, refusal, report
from truecount_queries.errors import Invalid, NotFound, Unavailable
from truecount_queries.intake import inbox
from truecount_queries.schema.migrate import migrate
from truecount_queries.settling.settler import Settler
from truecount_queries.settling.term import LIVE

log = logging.getLogger(__name__)

# Each table refers only to rows of those before it. So they are copied last to first,
# and whatever is written meanwhile leaves no reference dangling.
SOURCES = ("uploads", "raw_spans", "raw_logs", "inbox", "pulled")
LOOP = ("reviews", "registrations")
TABLES = ("migrations", *SOURCES, "pull_state", LIVE, "forgotten", "erasures", *LOOP)
DATABASE = "truecount"  # in every backup, whatever the store's own is called
# A damaged file can fail a restore in nearly any way, so it is the other causes that are listed.
_NOT_DAMAGE = {
    *("BACKUP_NOT_FOUND", "INVALID_CONFIG_PARAMETER", "ACCESS_DENIED", "READONLY"),
    *("MEMORY_LIMIT_EXCEEDED", "TIMEOUT_EXCEEDED", "TOO_MANY_SIMULTANEOUS_QUERIES", "CANNOT_SCHEDULE_TASK"),
    *("QUERY_WAS_CANCELLED", "ABORTED"),
}


def back_up(engine: Engine, settler: Settler, name: str) -> int:
    """Returns the number of raw rows in it."""
    copies = {table: settler.term.table(f"copy_of_{table}") for table in reversed(TABLES)}
    with _explained(engine, name), ExitStack() as drops:
        # BACKUP does not take its tables at one moment, or in any order. A clone is only hard links.
        for table, copy in copies.items():
            drop = drops.callback(partial(engine.run, f"DROP TABLE IF EXISTS {copy}"))
            drop()  # in case that failed the last time
            engine.run(f"CREATE TABLE {copy} CLONE AS {table}")
        listed = [f"TABLE {copy} AS {DATABASE}.{table}" for table, copy in copies.items()]
        listed.append(f"TABLE heartbeats AS {DATABASE}.heartbeats")
        _write(engine, listed, name)
        return int(engine.rows(f"SELECT sum(spans + logs) AS n FROM {copies['inbox']}")[0]["n"])


def _write(engine: Engine, listed: list[str], name: str) -> None:
    try:
        engine.run_long(f"BACKUP {', '.join(listed)} TO File('{name}')")
    except EngineFault as fault:
        if fault.full:
            raise Unavailable(
                f"A disk is full, so the backup {name} is not whole. Delete it, make room, and try again.",
                code=fault.code,
            ) from fault
        raise


def restore(engine: Engine, settler: Settler, name: str) -> int:
    """Adds a backup's rows to the store's, and returns how many they are."""
    database = f"{engine.database}_restoring"
    with _explained(engine, name):
        engine.run(f"DROP DATABASE IF EXISTS {database}")
        try:
            with closing(engine.beside(database)) as restored:
                _read(engine, restored, name)
                heads = inbox.heads(restored)
            _require_new(engine, database, heads.cursor)
            with settler.paused():
                # The inbox is last, so no row is counted until all is in, a pending erasure too.
                for table in (*SOURCES[:3], "pulled", "forgotten", "erasures", *LOOP, "inbox"):
                    engine.run(f"ALTER TABLE {table} ATTACH PARTITION ALL FROM {database}.{table}")
                settler.adopt(f"{database}.{LIVE}")
            return heads.rows
        finally:
            engine.run(f"DROP DATABASE IF EXISTS {database}")
            settler.wake()


def _read(engine: Engine, restored: Engine, name: str) -> None:
    """Fills `restored`, and checks it: RESTORE copies files without comparing them to their checksums."""
    listed = (f"TABLE {DATABASE}.{table} AS {restored.database}.{table}" for table in (*TABLES, "heartbeats"))
    try:
        restored.run_long(f"RESTORE {', '.join(listed)} FROM File('{name}')")
        for table in TABLES:
            failures = restored.failed_checks(table)
            if any("UNEXPECTED_FILE_IN_DATA_PART" not in failure for failure in failures):
                raise Invalid(f"Nothing was restored: {name} is damaged, in its table {table}.")
            if failures:  # a newer engine's file ends the check early, but reading checks each block
                restored.run_long(f"SELECT count() FROM {table} WHERE NOT ignore(*)")
        migrate(restored)
        for table in TABLES:  # no checksum covers a definition, so see that each fits before any is added
            restored.run(f"CREATE TABLE fitting AS {engine.database}.{table}")
            restored.run(f"ALTER TABLE fitting ATTACH PARTITION ALL FROM {table}")
            restored.run("DROP TABLE fitting")
    except EngineFault as fault:
        if fault.full or not fault.answered or fault.name in _NOT_DAMAGE or "many open files" in fault.detail:
            raise
        report(log, f"The backup {name} could not be read", fault)
        raise Invalid(
            f"Nothing was restored: {name} is damaged or unreadable, comes from a newer ClickHouse server,"
            " or is no backup of Truecount's. The service's log says more."
        ) from None


def _require_new(engine: Engine, database: str, cursor: inbox.Cursor) -> None:
    if not cursor.keys().isdisjoint(inbox.heads(engine).cursor):
        raise Invalid(
            "This store has that backup's rows already, and a restore removes nothing. To go back"
            " to it, restore it into a new --data-dir or --database."
        )
    theirs = "SELECT 1 FROM raw_{} WHERE writer IN (SELECT writer FROM {}.inbox) LIMIT 1"
    if any(engine.rows(theirs.format(signal, database)) for signal in ("spans", "logs")):
        raise Invalid(
            "An earlier restore of those rows was cut short here, and another would store some twice."
            " None of them is counted. Restore into a new --data-dir or --database."
        )
    if all(engine.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in ("pulled", f"{database}.forgotten")):
        raise Invalid(
            "This store may have pulled from SigNoz what that backup's had erased. Restore into a new"
            " --database without --signoz, and turn that on afterwards."
        )


@contextmanager
def _explained(engine: Engine, name: str) -> Iterator[None]:
    folder = (
        "the service's --backup-dir" if engine.embedded else "the ClickHouse server's backups.allowed_path"
    )
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,199}", name):
        raise Invalid(
            f"A backup's name is letters, digits, dots and dashes, with no path: it lies in {folder}."
        )
    try:
        yield
    except EngineFault as fault:
        report(log, f"The work on the backup {name} failed", fault)
        if fault.name == "BACKUP_NOT_FOUND":
            raise NotFound(f"There is no whole backup named {name} in {folder}.") from None
        if fault.name == "BACKUP_ALREADY_EXISTS":
            raise Invalid(f"{name} exists already in {folder}; choose another name.") from None
        if fault.name == "INVALID_CONFIG_PARAMETER":
            raise Invalid("Set backups.allowed_path in the ClickHouse server's configuration.") from None
        if fault.missing_grant:
            raise Invalid(f"ClickHouse {refusal(fault)}") from None
        raise
