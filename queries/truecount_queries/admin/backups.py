"""Backups, by ClickHouse's BACKUP and RESTORE."""

import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from truecount_queries.admin import erasure, kept_prices, remembered
from truecount_queries.clickhouse.embedded import backups_in
from truecount_queries.clickhouse.engine import Engine, EngineFault, refusal, report
from truecount_queries.counting.job_tables import job_tables
from truecount_queries.counting.progress import Progress
from truecount_queries.counting.settling.lease import LIVE
from truecount_queries.counting.settling.settler import Settler
from truecount_queries.errors import Invalid, NotFound, Unavailable
from truecount_queries.intake import inbox
from truecount_queries.schema.migrate import migrate

log = logging.getLogger(__name__)

# Each table refers only to rows of those before it. So they are copied last to first,
# and whatever is written meanwhile leaves no reference dangling.
SOURCES = ("uploads", "raw_spans", "raw_logs", "inbox", "pulled")
LOOP = ("reviews", "registrations")
COUNT = ("records", LIVE)
IN_MEMORY = ("heartbeats", "requests")
UPKEEP = ("remembered", "known_backups")
STATEMENTS = ("statement_rows", "statement_lines", "statements")
ERASURES = ("forgotten", "statement_erasures", "erasures")
TABLES = ("migrations", *SOURCES, "pull_state", *COUNT, *STATEMENTS, *ERASURES, *LOOP, "bills", *UPKEEP)
DATABASE = "truecount"  # the database's name in every backup, whatever the store calls its own
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,199}")
_NOTE = "INSERT INTO known_backups SELECT {name:String}"
# A damaged file can fail a restore in nearly any way, so it is the other causes that are listed.
_NOT_DAMAGE = {
    *("BACKUP_NOT_FOUND", "INVALID_CONFIG_PARAMETER", "ACCESS_DENIED", "READONLY"),
    *("MEMORY_LIMIT_EXCEEDED", "TIMEOUT_EXCEEDED", "TOO_MANY_SIMULTANEOUS_QUERIES", "CANNOT_SCHEDULE_TASK"),
    *("QUERY_WAS_CANCELLED", "ABORTED"),
}


def names(engine: Engine) -> list[str]:
    """Lists the backups. On a server, these are the ones made or restored here, even if deleted since."""
    if engine.backups:
        return [path.name for path in backups_in(engine.backups) if _NAME.fullmatch(path.name)]
    return [row["name"] for row in engine.rows("SELECT DISTINCT name FROM known_backups ORDER BY name")]


def back_up(engine: Engine, name: str) -> int:
    """Makes a backup, and returns the number of raw rows in it."""
    with _explained(engine, name), job_tables(engine, *reversed(TABLES)) as clones:
        copies = dict(zip(reversed(TABLES), clones, strict=True))
        engine.run(_NOTE, {"name": name})
        erasures = erasure.history(engine)
        was_erasing = erasure.pending(engine)
        # BACKUP reads its tables at different moments, in no set order. So they are first cloned in order,
        # which costs only hard links.
        for table, copy in copies.items():
            engine.run(f"CREATE TABLE {copy} CLONE AS {table}")
        # An erasure or a recount may have removed this count's records. The backup then leaves the count out,
        # and a restore recounts.
        if (
            was_erasing
            or erasure.history(engine) != erasures
            or Progress.stored(engine, copies[LIVE]).generation != Progress.stored(engine, LIVE).generation
        ):
            for table in COUNT:
                engine.run(f"TRUNCATE TABLE {copies[table]}")
        listed = [f"TABLE {copy} AS {DATABASE}.{table}" for table, copy in copies.items()]
        listed += [f"TABLE {table} AS {DATABASE}.{table}" for table in IN_MEMORY]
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


def restore(engine: Engine, settler: Settler | None, name: str) -> int:
    """Adds a backup's rows to the store's, and returns how many they are. If cut short, it can run again."""
    database = f"{engine.database}_restoring"
    with _explained(engine, name):
        engine.run(f"DROP DATABASE IF EXISTS {database}")
        try:
            with closing(engine.beside(database)) as restored:
                _read(engine, restored, name)
                heads, theirs = inbox.heads(restored), remembered.read(restored)
                price_list = kept_prices.in_force(restored)
            _require_new(engine, database, heads.cursor)
            engine.run(_NOTE, {"name": name})
            _take_up(engine, theirs)
            if price_list and not kept_prices.in_force(engine):
                kept_prices.keep(engine, price_list)
            with settler.paused() if settler else nullcontext():
                _add(engine, database, list(heads.cursor))
                if settler:  # otherwise the settling instance counts the rows like any others
                    settler.adopt(database)
            return heads.rows
        finally:
            engine.run(f"DROP DATABASE IF EXISTS {database}")


def drop_unfinished(engine: Engine) -> None:
    """Drops the copy of a backup that a killed restore left, which no expiry or erasure would reach."""
    database = f"{engine.database}_restoring"
    if engine.rows("SELECT 1 FROM system.databases WHERE name = {name:String}", {"name": database}):
        engine.run(f"DROP DATABASE IF EXISTS {database}")


def _take_up(engine: Engine, theirs: remembered.Remembered) -> None:
    """Takes the backup's settings where the store has none.

    Only an empty store takes its retention, which must never expire the store's own rows.
    """
    own = remembered.read(engine)
    if not inbox.heads(engine).rows:
        kept = {
            "keep_content": own.keep_content or theirs.keep_content,
            "keep_raw": own.keep_raw or theirs.keep_raw,
        }
        remembered.note(engine, **kept)
    if own.attributes is None:
        mapped = sorted({*own.formerly_mapped, *theirs.formerly_mapped})
        remembered.note(engine, attributes=theirs.attributes, formerly_mapped=mapped)


def _add(engine: Engine, database: str, writers: list[str]) -> None:
    """Adds the restored rows to the store. Each step is safe to repeat after an interrupted attempt."""
    for table in ("forgotten", "statement_erasures", "pulled", "uploads", "known_backups", "bills", *LOOP):
        engine.run_long(f"INSERT INTO {table} SELECT * FROM {database}.{table} EXCEPT SELECT * FROM {table}")
    erasures = [row["erasure"] for row in engine.rows(f"SELECT DISTINCT erasure FROM {database}.erasures")]
    statements = [row["statement"] for row in engine.rows(f"SELECT statement FROM {database}.statements")]
    # An earlier attempt's rows are deleted first. An erasure that it added may since have been marked as
    # done, and must be pending again now that its raw rows come back.
    for table, key, theirs in (
        ("raw_spans", "writer", writers),
        ("raw_logs", "writer", writers),
        *((table, "statement", statements) for table in STATEMENTS),
        ("erasures", "erasure", erasures),
    ):
        left = f"{key} IN {{theirs:Array(String)}}"
        if engine.rows(f"SELECT 1 FROM {table} WHERE {left} LIMIT 1", {"theirs": theirs}):
            engine.run_long(
                f"ALTER TABLE {table} DELETE WHERE {left} SETTINGS mutations_sync = 1", {"theirs": theirs}
            )
        engine.run(f"ALTER TABLE {table} ATTACH PARTITION ALL FROM {database}.{table}")
    remembered.note(engine, last_restore=secrets.token_hex(4))
    # The inbox goes in last, as one part, so nothing is counted until every row and pending erasure is in.
    engine.run_long(
        f"INSERT INTO inbox SELECT * FROM {database}.inbox"
        " SETTINGS min_insert_block_size_rows = 1e9, min_insert_block_size_bytes = 0, max_insert_threads = 1"
    )


def _read(engine: Engine, restored: Engine, name: str) -> None:
    """Fills `restored`, and checks it: RESTORE copies files without comparing them to their checksums."""
    try:
        # An older backup has fewer tables and columns. The migrations below add the rest.
        restored.run_long(f"RESTORE DATABASE {DATABASE} AS {restored.database} FROM File('{name}')")
        # Without this, a backup of anything else would pass as an empty store.
        restored.rows("SELECT 1 FROM migrations LIMIT 1")
        for table in (row["name"] for row in restored.rows("SHOW TABLES") if row["name"] not in IN_MEMORY):
            failures = restored.failed_checks(table)
            if any("UNEXPECTED_FILE_IN_DATA_PART" not in failure for failure in failures):
                raise Invalid(f"Nothing was restored: {name} is damaged, in its table {table}.")
            if failures:  # a newer engine's file ends the check early, but reading checks each block
                restored.run_long(f"SELECT count() FROM {table} WHERE NOT ignore(*)")
        migrate(restored)
        erasure.list_renamed_logs(restored)
        # No checksum covers a table's definition, so check that each table fits before any is added.
        for table in TABLES:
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
    taken = (
        f"SELECT name FROM {database}.statements WHERE name IN (SELECT name FROM statements)"
        " AND statement NOT IN (SELECT statement FROM statements) LIMIT 1"
    )
    for row in engine.rows(taken):
        raise Invalid(
            f"This store and that backup have different statements named {row['name']!r}. Restore it into a"
            " new --data-dir or --database."
        )
    # A restore adds the erased ids first, so the `pulled` rows of an earlier attempt do not count here.
    unknown = (
        f"SELECT 1 FROM {database}.forgotten WHERE erasure NOT IN (SELECT erasure FROM forgotten) LIMIT 1"
    )
    if engine.rows("SELECT 1 FROM pulled LIMIT 1") and engine.rows(unknown):
        raise Invalid(
            "This store may have pulled from SigNoz what that backup's had erased. Restore into a new"
            " --database without --signoz, and turn that on afterwards."
        )


@contextmanager
def _explained(engine: Engine, name: str) -> Iterator[None]:
    folder = (
        "the service's --backup-dir" if engine.embedded else "the ClickHouse server's backups.allowed_path"
    )
    if not _NAME.fullmatch(name):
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
