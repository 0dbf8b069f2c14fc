"""The memory that it takes to pull and count a long history from SigNoz."""

import time
from collections.abc import Iterator
from contextlib import closing

from bench import measure
from bench.measure import Result
from bench.traffic import MODELS, TYPES
from tests.support.clickhouse import ClickHouse
from tests.support.service import Service
from tests.support.signoz import SigNoz

# Each decision is a call and its grade, over the 30 days until yesterday.
HISTORY = f"""
INSERT INTO signoz_traces.signoz_index_v3 (
    ts_bucket_start, timestamp, trace_id, span_id, parent_span_id, name, attributes_string, attributes_number)
WITH
    intDiv(number, 2) AS decision, number % 2 AS is_grade,
    toUnixTimestamp(now()) - 86400 - intDiv(decision * 30 * 86400, {{count:UInt64}}) AS second
SELECT
    intDiv(second, 1800) * 1800, toDateTime64(second, 9), lower(hex(sipHash128(decision))),
    lower(hex(reinterpretAsFixedString(sipHash64(number)))),
    if(is_grade, lower(hex(reinterpretAsFixedString(sipHash64(toUInt64(number - 1))))), ''),
    if(is_grade, 'grade', 'chat'),
    if(is_grade,
        map('gen_ai.evaluation.name', 'check', 'augmentloop.grade.source', 'math',
            'gen_ai.evaluation.score.label', if(decision % 5, 'correct', 'incorrect')),
        map('gen_ai.operation.name', 'chat', 'gen_ai.response.id', hex(sipHash128(decision, 1)),
            'gen_ai.request.model', 'model-' || toString(sipHash64(decision) % {MODELS}),
            'augmentloop.decision.type', 'type-' || toString(decision % {TYPES}))),
    if(is_grade, map(), map('gen_ai.usage.input_tokens', 900., 'gen_ai.usage.cost', 0.001))
FROM numbers(2 * {{count:UInt64}})
"""


def run(full: bool) -> Iterator[Result]:
    count, seconds = (10**7, 120) if full else (10**5, 10)
    with measure.folder() as folder, closing(ClickHouse(folder)) as server:
        SigNoz(server.client)
        server.client.command(HISTORY, {"count": count})
        measure.wait_for_merges(server)
        server.kill()  # so that its peak is the backfill's
        server.start()
        (own := folder / "service").mkdir()
        with closing(Service(own, flags=["--clickhouse-url", server.url, "--signoz"])) as service:
            time.sleep(seconds)
            counted = service.http.get("/api/v1/headline?wait=0").json()["data"]["decisions"]
            work = f"{seconds} s of a backfill of {count:,} decisions"
            yield Result(f"Counted in {work}", counted, unit="decisions")
            yield Result("The service's peak memory in that", measure.peak_mebibytes(service), unit="MiB")
            yield Result("ClickHouse's", measure.peak_mebibytes(server), unit="MiB")
