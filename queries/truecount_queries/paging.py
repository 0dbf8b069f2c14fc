"""A page of the latest decisions, without reading all that are older."""

from typing import Any

from truecount_queries.catalogue import Query
from truecount_queries.engine import Engine

WIDENING = 30

# Rows that were taken back are among those skipped, which only makes a stretch shorter.
_START = """
SELECT replaceOne(toString(time), ' ', 'T') || 'Z' AS start
FROM settled
WHERE kind = 'decision' AND grain = 'row'
    AND time > parseDateTime64BestEffort({from:String}, 9, 'UTC')
    AND time < parseDateTime64BestEffort({to:String}, 9, 'UTC')
    AND ({before_id:String} = '' OR time <= fromUnixTimestamp64Nano({before_ns:Int64}))
ORDER BY kind DESC, grain DESC, time DESC
LIMIT 1 OFFSET {skipped:UInt64}
"""


def latest(engine: Engine, query: Query, bound: dict[str, Any]) -> list[dict[str, Any]]:
    """Tries ever longer stretches at the period's end. A page that one of them fills is the period's."""
    skipped = bound["limit"]
    while True:
        skipped *= WIDENING
        found = engine.rows(_START, bound | {"skipped": skipped})
        narrowed = bound | {"from": found[0]["start"]} if found else bound
        rows = engine.rows(query.tailored(narrowed), narrowed)
        if not found or len(rows) == bound["limit"]:
            return rows
