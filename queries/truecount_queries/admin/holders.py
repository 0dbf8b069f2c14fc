"""Finds the backups that still hold erased rows, since an erasure changes no backup."""

from collections.abc import Mapping

from truecount_queries.admin import backups
from truecount_queries.clickhouse.engine import Engine, EngineFault

# For each writer, its first batch that has a row of a trace which is being erased.
_ERASED = """
WITH traces AS (
    SELECT if(trace LIKE 'L%', '', trace) FROM forgotten
    WHERE erasure IN (SELECT erasure FROM erasures GROUP BY erasure HAVING NOT max(done))
)
SELECT writer, min(seq) AS first
FROM (
    SELECT writer, seq FROM raw_spans WHERE trace_id IN traces
    UNION ALL
    SELECT writer, seq FROM raw_logs WHERE trace_id IN traces
)
GROUP BY writer
"""
_ALL = "SELECT writer, min(seq) AS first FROM inbox GROUP BY writer"


def names(engine: Engine, scratch: str, *, dry_run: bool) -> list[str]:
    """Names the backups that hold rows of a pending erasure. Call it before the rows are deleted.

    A dry run lists no ids, so for a dry run it names every backup that holds any of this store's rows.
    """
    if not (known := backups.names(engine)):
        return []
    batches = ([] if dry_run else engine.rows(_ERASED)) or engine.rows(_ALL)
    firsts = {row["writer"]: row["first"] for row in batches}
    return [name for name in known if _holds(engine, scratch, name, firsts)]


def _holds(engine: Engine, scratch: str, name: str, firsts: Mapping[str, int]) -> bool:
    """Says whether a backup holds any of these batches, going by its inbox, which is small.

    A backup that exists and cannot be read may hold anything.
    """
    try:
        engine.run(f"DROP TABLE IF EXISTS {scratch}")
        engine.run_long(f"RESTORE TABLE {backups.DATABASE}.inbox AS {scratch} FROM File('{name}')")
        heads = engine.rows(f"SELECT writer, max(seq) AS last FROM {scratch} GROUP BY writer")
    except EngineFault as fault:
        return engine.embedded or fault.name != "BACKUP_NOT_FOUND"
    finally:
        engine.run(f"DROP TABLE IF EXISTS {scratch}")
    return any(head["writer"] in firsts and head["last"] >= firsts[head["writer"]] for head in heads)
