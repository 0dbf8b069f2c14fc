"""Brings a store up to this release: numbered migrations once each, then the views."""

import hashlib
import logging
import secrets

from truecount_queries.clickhouse.engine import Engine, EngineFault
from truecount_queries.errors import Invalid
from truecount_queries.templates import FOLDER, render, statements

log = logging.getLogger(__name__)

# ClickHouse syncs nothing to disk unless a table tells it to.
SYNC_FILES = "fsync_after_insert = 1, min_rows_to_fsync_after_merge = 1"
SYNC_ALL = f"{SYNC_FILES}, fsync_part_directory = 1"

LEDGER = f"""
CREATE TABLE IF NOT EXISTS migrations (
    name String,
    sha256 String,
    state Enum8('started' = 1, 'done' = 2),
    at DateTime64(3, 'UTC') DEFAULT now64(3)
) ENGINE = MergeTree ORDER BY (name, state) SETTINGS {SYNC_FILES}
"""
NOTE = "INSERT INTO migrations (name, sha256, state) SELECT {name:String}, {sha256:String}, {state:String}"


def migrate(engine: Engine) -> None:
    """Runs the missing migrations.

    Every statement is safe to repeat, so one that was cut short runs again.
    """
    engine.run(LEDGER)
    ledger = engine.rows("SELECT name, sha256, state FROM migrations")
    done = {row["name"]: row["sha256"] for row in ledger if row["state"] == "done"}
    known = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted((FOLDER / "schema/migrations").glob("*.sql"))
    }
    if newer := sorted({row["name"] for row in ledger} - known.keys()):
        raise Invalid(f"This store was written by a newer Truecount ({newer[-1]}); upgrade to open it.")
    if altered := sorted(name for name in done if done[name] != known[name]):
        raise Invalid(f"This store was built by another version of the migration {altered[0]}.")
    if pending := [name for name in known if name not in done]:
        able = {
            "durable": _durable(engine),
            "may_alter": _may(engine, "ALTER MODIFY COLUMN"),
            "may_set": _may(engine, "ALTER SETTINGS"),
        }
        run = engine.run if engine.embedded else engine.run_long  # a statement may read a whole table
        for name in pending:
            entry = {"name": name, "sha256": known[name]}
            engine.run(NOTE, entry | {"state": "started"})
            for statement in statements(render(f"schema/migrations/{name}", None, **able)):
                run(statement)
            engine.run(NOTE, entry | {"state": "done"})
    # Views hold no data, so each release just defines its own.
    for path in sorted((FOLDER / "schema/views").glob("*.sql")):
        for statement in statements(render(f"schema/views/{path.name}")):
            engine.run(statement)
    # Indexes are no migration: a backup that was made without the grant needs them when it is restored.
    for statement in statements(render("schema/indexes.sql")) if _may(engine, "ALTER ADD INDEX") else ():
        engine.run(statement)


def _may(engine: Engine, right: str) -> str:
    return "yes" if engine.embedded or engine.is_granted(f"{right} ON {engine.database}.*") else ""


def _durable(engine: Engine) -> str:
    """Returns the strongest sync settings that work here.

    A server whose data path is relative fails every insert into a table that syncs its folders.
    """
    probe = f"probe_{secrets.token_hex(4)}"  # another instance may be migrating too
    engine.run(f"CREATE TABLE {probe} (n UInt8) ENGINE = MergeTree ORDER BY n SETTINGS {SYNC_ALL}")
    try:
        engine.run(f"INSERT INTO {probe} SELECT 1")
    except EngineFault as fault:
        if fault.name != "FILE_DOESNT_EXIST":
            raise
        log.warning("This server cannot sync folders, so a power cut may lose its latest writes.")
        return SYNC_FILES
    finally:
        engine.run(f"DROP TABLE {probe}")
    return SYNC_ALL
