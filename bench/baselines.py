"""The plain ways to do the same work."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import orjson

from bench import measure
from truecount_ingest.otlp import from_protobuf
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.intake.raw import RawSpan

ROWS_PER_INSERT = 8192
PLAIN_TABLE = """
CREATE TABLE spans (
    timestamp UInt64, duration_nano UInt64, trace_id String, span_id String, parent_span_id String,
    name String, attributes_string Map(String, String), attributes_number Map(String, Float64),
    resources_string Map(String, String), links String
) ENGINE = MergeTree ORDER BY timestamp
"""
# It leans on all that it can: ids are grouped by their hashes, all models have one price, and
# grades from other traces are not joined to their decisions.
DEDUPLICATED = """
SELECT {keys} count() AS decisions, countIf(label = 2) AS correct, sum(cost) AS spend_usd
FROM (
    SELECT max(its_type) AS type, max(its_model) AS model, max(its_label) AS label, sum(its_cost) AS cost
    FROM (
        SELECT
            cityHash64(trace_id) AS trace,
            any({type}) AS its_type,
            any({model}) AS its_model,
            any((attributes_string['augmentloop.grade.source'] = 'math')
                * (1 + (attributes_string['gen_ai.evaluation.score.label'] = 'correct'))) AS its_label,
            any(attributes_number['gen_ai.usage.input_tokens']
                + 5 * attributes_number['gen_ai.usage.output_tokens']) AS its_cost
        FROM raw_spans
        GROUP BY trace, cityHash64(span_id)
    )
    GROUP BY trace
    HAVING label > 0
)
GROUP BY ALL
"""
QUERIES = {
    "Headline": DEDUPLICATED.format(keys="", type="0", model="0"),
    "Grid": DEDUPLICATED.format(
        keys="type, model,",
        type="xxHash32(attributes_string['augmentloop.decision.type'] AS t) * (t != '')",
        model="xxHash32(attributes_string['gen_ai.request.model'] AS m) * (m != '')",
    ),
}


def deduplicate(folder: Path) -> dict[str, float]:
    """The better of two times for each query. It may take all the memory that it wants."""
    with closing(Engine.in_folder(folder, "truecount")) as engine:

        def taken(sql: str) -> float:
            return measure.milliseconds(
                lambda: engine.rows(sql, None, {"max_bytes_before_external_group_by": 0})
            )

        return {name: min(taken(sql), taken(sql)) for name, sql in QUERIES.items()}


def spans_a_second(bodies: Sequence[bytes]) -> float:
    """One thread decodes the bodies, and inserts their rows into one plain table."""
    with measure.folder() as folder, closing(Engine.in_folder(folder, "plain")) as engine:
        engine.run(PLAIN_TABLE)
        engine.run("SET input_format_parallel_parsing = 1")  # the engine's default, and the quicker here

        def work() -> None:
            rows: list[RawSpan] = []
            for body in bodies:
                rows += from_protobuf.traces(body).spans
                if len(rows) >= ROWS_PER_INSERT or body is bodies[-1]:
                    engine.insert("spans", orjson.dumps(rows))
                    rows = []

        taken = measure.milliseconds(work)
        return float(engine.rows("SELECT count() AS n FROM spans")[0]["n"] * 1000 / taken)
