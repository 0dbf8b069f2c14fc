"""A pull's cost, and a sweep's, beside a SigNoz's unrelated history."""

import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from bench import measure
from bench.measure import Result
from bench.traffic import Traffic, bodies
from tests.support.clickhouse import ClickHouse
from tests.support.signoz import SigNoz
from truecount_ingest.signoz.puller import Puller
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.intake.signoz.copier import Copier
from truecount_queries.schema.migrate import migrate

DECISIONS_PER_PULL = 100
UNRELATED = """
INSERT INTO signoz_traces.signoz_index_v3 (
    ts_bucket_start, resource_fingerprint, timestamp, trace_id, span_id, name, attributes_string)
WITH toUnixTimestamp(now()) - 86400 - intDiv(number * 13 * 86400, {count:UInt64}) AS second
SELECT intDiv(second, 1800) * 1800, toString(number % 20), toDateTime64(second, 9),
    lower(hex(sipHash128(intDiv(number, 5), {count:UInt64}))), lower(hex(sipHash64(number))), 'GET /orders',
    map('http.route', '/orders/' || toString(number % 1000), 'http.method', 'GET')
FROM numbers({count:UInt64})
"""


def run(full: bool) -> Iterator[Result]:
    few, many = (10**6, 10**7) if full else (10**5, 10**6)
    small, large = _costs(few), _costs(many)
    for work in small:
        yield Result(f"{work}, beside {many:,} unrelated spans", large[work], f"beside {few:,}", small[work])


def _costs(unrelated: int) -> dict[str, float]:
    with measure.folder() as folder, closing(ClickHouse(folder)) as server:
        signoz = SigNoz(server.client)
        server.client.command(UNRELATED, {"count": unrelated})
        server.client.command("OPTIMIZE TABLE signoz_traces.signoz_index_v3 FINAL")
        with closing(Engine.on_server(server.url, "truecount")) as engine:
            migrate(engine)
            # With no settler beside it, the time is the puller's alone.
            puller = Puller(Copier(engine, "bench", lambda *_: None), sweep_seconds=15)

            def sweep() -> None:
                puller.sweep()
                puller.work_off_backlog()
                while puller.lag.backlog_rows:
                    puller.work_off_backlog()

            backfill = measure.milliseconds(sweep)
            pulls, sweeps, sent = [], [], set()
            for seed in range(11):
                spans = list(Traffic(seed, start=time.time_ns()).decisions(DECISIONS_PER_PULL))
                sent |= {span.span_id for span in spans}
                for body in bodies(spans):
                    signoz.send("traces", body)
                pulls.append(measure.milliseconds(puller.pull_recent))
                sweeps.append(measure.milliseconds(sweep))
            assert engine.rows("SELECT uniqExact(span_id) AS n FROM raw_spans_v1")[0]["n"] == len(sent)
            return {
                f"A steady pull of {DECISIONS_PER_PULL} decisions": median(pulls),
                "A sweep after it": median(sweeps),
                "A sweep with nothing new": measure.median_milliseconds(sweep),
                "The first backfill": backfill,
            }
