"""Whether grades would match a decision, found by settling them in a round that is thrown away."""

from collections.abc import Sequence

import orjson

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.intake.inbox import Batch
from truecount_queries.intake.raw import RawLog
from truecount_queries.settling.generation import ROUND_ROWS
from truecount_queries.settling.round import read_batches, settle_subjects, touched
from truecount_queries.settling.settler import Settler
from truecount_queries.settling.term import LIVE
from truecount_queries.settling.work import Work

# Marks each row, so that it is told from an earlier upload of itself.
ROW = "label.rehearsed_row"


def matching(engine: Engine, settler: Settler, logs: Sequence[RawLog]) -> set[int]:
    """The positions of the log records that would be about a decision."""
    matched: set[int] = set()
    table = settler.term.table("rehearsed")
    for start in range(0, len(logs), ROUND_ROWS):
        rows = [
            log | {"attributes_string": log["attributes_string"] | {f"truecount.{ROW}": str(position)}}
            for position, log in enumerate(logs[start : start + ROUND_ROWS], start)
        ]
        with settler.paused(drained=False) as rules:
            work = Work(engine, LIVE, settler.term.scratch)
            engine.run(f"CREATE OR REPLACE TABLE {table} AS raw_logs ENGINE = Memory")
            engine.insert(table, orjson.dumps(rows))
            read_batches(work, rules, [Batch("", 0, 0, len(rows))], logs=table)
            ledger = settle_subjects(work, rules, touched(work))
            engine.run(f"DROP TABLE {table}")
        for key in work.changes("grade"):
            if (subject := ledger.subject(key)) and subject.role == "agents":
                descriptions = (grade["about"] for grade in work.get("grade", key).values())
                matched.update(int(about[ROW]) for about in descriptions if ROW in about)
    return matched
