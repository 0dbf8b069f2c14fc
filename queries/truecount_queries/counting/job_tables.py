"""Tables that last for one administrator's job, in whichever instance runs it."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from truecount_queries.clickhouse.engine import Engine

ABANDONED_SECONDS = 86_400

_TABLE = re.compile(r"job_(\d+)_[0-9a-f]{8}_\w+")


@contextmanager
def job_tables(engine: Engine, *roles: str) -> Iterator[list[str]]:
    """Gives a table name for each role, and afterwards drops the tables that the job made."""
    prefix = f"job_{int(time.time())}_{secrets.token_hex(4)}"
    with ExitStack() as drops:
        for role in roles:
            drops.callback(engine.run, f"DROP TABLE IF EXISTS {prefix}_{role}")
        yield [f"{prefix}_{role}" for role in roles]


def drop_job_tables(engine: Engine, *, older_than: float) -> None:
    """Drops the tables that killed jobs left. A job that is still running then fails, and says so."""
    for row in engine.rows("SHOW TABLES"):
        if (named := _TABLE.fullmatch(row["name"])) and int(named[1]) <= time.time() - older_than:
            engine.run(f"DROP TABLE IF EXISTS {row['name']}")
