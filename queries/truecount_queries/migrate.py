"""Brings a store up to this release: numbered migrations once each, then the views."""

import hashlib

from truecount_queries.engine import Engine
from truecount_queries.errors import Invalid
from truecount_queries.templates import FOLDER, render, statements

LEDGER = """
CREATE TABLE IF NOT EXISTS migrations (
    name String,
    sha256 String,
    state Enum8('started' = 1, 'done' = 2),
    at DateTime64(3, 'UTC') DEFAULT now64(3)
) ENGINE = MergeTree ORDER BY (name, state) SETTINGS fsync_after_insert = 1, fsync_part_directory = 1
"""
NOTE = "INSERT INTO migrations (name, sha256, state) SELECT {name:String}, {sha256:String}, {state:String}"


def migrate(engine: Engine) -> None:
    """Every statement is safe to repeat, so a migration that was cut short simply runs again."""
    engine.run(LEDGER)
    ledger = engine.rows("SELECT name, sha256, state FROM migrations")
    done = {row["name"]: row["sha256"] for row in ledger if row["state"] == "done"}
    known = {path.name: path.read_text() for path in sorted((FOLDER / "migrations").glob("*.sql"))}
    if newer := sorted({row["name"] for row in ledger} - known.keys()):
        raise Invalid(
            f"This store was written by a newer Truecount (migration {newer[-1]}); upgrade to open it."
        )
    for name, sql in known.items():
        entry = {"name": name, "sha256": hashlib.sha256(sql.encode()).hexdigest()}
        if name not in done:
            engine.run(NOTE, entry | {"state": "started"})
            for statement in statements(sql):
                engine.run(statement)
            engine.run(NOTE, entry | {"state": "done"})
        elif done[name] != entry["sha256"]:
            raise Invalid(f"This store was built by another version of the migration {name}.")
    # Views hold no data, so each release just defines its own.
    for path in sorted((FOLDER / "views").glob("*.sql")):
        for statement in statements(render(f"views/{path.name}")):
            engine.run(statement)
