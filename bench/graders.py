"""A grader's steady cost on SigNoz's tables, after a short history and after a long one."""

import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from statistics import median

from bench import measure
from bench.measure import Result
from tests.support.clickhouse import ClickHouse
from tests.support.signoz import SigNoz
from truecount_ingest.graders.grading import Grading
from truecount_ingest.signoz.puller import Puller
from truecount_queries.admin.retention import Retention
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.config import SqlGrader
from truecount_queries.graders.progress import GraderProgress
from truecount_queries.graders.ready_made import LATER_EVENT
from truecount_queries.intake.raw import encoded
from truecount_queries.reports.audit.auditor import Auditor
from truecount_queries.store import Store

DAY = 86_400
# Each ticket has a call and 18 spans of other services. One in ten is reopened an hour later.
TICKETS = """
INSERT INTO signoz_traces.signoz_index_v3 (
    ts_bucket_start, timestamp, trace_id, span_id, name, attributes_string, attributes_number,
    resources_string)
WITH
    intDiv(number, 20) AS nth, number % 20 AS part,
    concat('T', toString({start:UInt32}), '-', toString(nth)) AS ticket,
    {start:UInt32} + intDiv(nth * {seconds:UInt32}, {tickets:UInt64}) + 3600 * (part = 1) AS second
SELECT
    intDiv(second, 1800) * 1800, toDateTime64(second, 9),
    lower(hex(sipHash128(ticket, part))), lower(hex(sipHash64(ticket, part))),
    multiIf(part = 0, 'chat', part = 1 AND nth % 10 = 0, 'ticket.reopened', 'GET /orders'),
    if(part = 0, map('gen_ai.operation.name', 'chat', 'truecount.key', ticket), map('ticket.id', ticket)),
    if(part = 0, map('augmentloop.cost.usd', 0.01), map()),
    map('service.name', if(part = 0, 'agent', 'helpdesk'))
FROM numbers({tickets:UInt64} * 20)
WHERE second < now()
SETTINGS max_partitions_per_insert_block = 0
"""
ROWS_READ = "SELECT value FROM system.events WHERE event = 'SelectedRows'"


def run(full: bool) -> Iterator[Result]:
    a_day = 1000 if full else 200
    short, long = _costs(15, a_day), _costs(150, a_day)
    for work, (figure, unit) in long.items():
        yield Result(
            f"{work}, after 150 days of {a_day:,} tickets", figure, "after 15 days", short[work][0], unit
        )


def _costs(days: int, a_day: int) -> dict[str, tuple[float, str]]:
    with (
        measure.folder() as folder,
        closing(ClickHouse(folder)) as server,
        closing(Engine.on_server(server.url, "truecount")) as engine,
        closing(Store(engine, None, Retention(None, None), 10**8)) as store,
    ):
        SigNoz(server.client)
        puller = Puller(store.signoz_copier(), sweep_seconds=15)
        grader = SqlGrader("closed", "closed", "reality", LATER_EVENT.sql(), timedelta(minutes=5))
        grading, progress = Grading(store, Auditor(engine).run, grader, with_signoz=True), GraderProgress()

        def arrive(start: int, seconds: int, tickets: int) -> None:
            server.client.command(TICKETS, {"start": start, "seconds": seconds, "tickets": tickets})
            puller.sweep()
            puller.work_off_backlog()
            while puller.lag.backlog_rows:
                puller.work_off_backlog()
            assert store.count.wait(3600)

        def grade() -> None:
            nonlocal progress
            for step in grading.steps(progress):
                if step.records:
                    store.submit(logs=encoded(step.records)).result()
                progress = step.progress

        for ago in range(days, 0, -5):  # in order, as they would have come
            arrive(int(time.time()) - ago * DAY, 5 * DAY, 5 * a_day)
        history = measure.milliseconds(grade)
        assert store.count.wait(3600)
        [graded] = engine.rows("SELECT count() AS n FROM decisions_v1 WHERE verdicts['reality'] != ''")
        assert graded["n"] >= (days - 8) * a_day
        times, rows = [], []
        for turn in range(11):
            arrive(int(time.time()) - 300 - turn, 280, max(a_day // 288, 1))
            measure.wait_for_merges(server)
            before = int(server.client.command(ROWS_READ))
            times.append(measure.milliseconds(grade))
            rows.append(int(server.client.command(ROWS_READ)) - before)
        return {
            "A grader's steady run": (median(times), "ms"),
            "What that reads": (median(rows), "rows"),
            "Its first run, over all history": (history, "ms"),
        }
