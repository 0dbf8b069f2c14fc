"""Tables shaped like SigNoz's, and what its collector would write into them."""

import math
import secrets
import time

import orjson

from tests.support.records import ATTRIBUTES, Span
from truecount_ingest.otlp.signals import SIGNALS

SHARED_COLUMNS = """
    ts_bucket_start UInt64, resource_fingerprint String,
    attributes_string Map(LowCardinality(String), String),
    attributes_number Map(LowCardinality(String), Float64),
    attributes_bool Map(LowCardinality(String), Bool), resources_string Map(LowCardinality(String), String)
"""
INSERT_TIMES = ", inserted_at DateTime64(3), created_at DateTime64(3) DEFAULT now64(3)"
SCOPE = ", scope JSON(max_dynamic_paths=0, name String, version String, attributes JSON(max_dynamic_paths=0))"
SPANS = """
CREATE TABLE signoz_traces.signoz_index_v3 (
    {columns}, timestamp DateTime64(9), duration_nano UInt64, trace_id FixedString(32), span_id String,
    parent_span_id String, name LowCardinality(String), kind Int8, status_code Int16, status_message String,
    trace_state String, has_error Bool, events Array(String), links String,
    INDEX by_trace trace_id TYPE tokenbf_v1(10000, 5, 0) GRANULARITY 1,
    INDEX by_time timestamp TYPE minmax GRANULARITY 1
) ENGINE = MergeTree PARTITION BY toDate(timestamp)
ORDER BY (ts_bucket_start, resource_fingerprint, has_error, name, timestamp)
"""
LOGS = """
CREATE TABLE signoz_logs.logs_v2 (
    {columns}, timestamp UInt64, observed_timestamp UInt64, id String, trace_id String, span_id String,
    severity_text LowCardinality(String), body String, scope_name String
) ENGINE = MergeTree PARTITION BY toDate(timestamp / 1000000000)
ORDER BY (ts_bucket_start, resource_fingerprint, severity_text, timestamp, id)
"""
TABLES = {"traces": ("signoz_traces", "signoz_index_v3"), "logs": ("signoz_logs", "logs_v2")}
DECODERS = {signal.name: signal for signal in SIGNALS}


class SigNoz:
    def __init__(self, client, latest=True, distributed=True):
        """Unless it is the `latest`, it lacks the columns that SigNoz added last."""
        self.client = client
        definitions = (SPANS, INSERT_TIMES + SCOPE), (LOGS, INSERT_TIMES)
        for (database, table), (create, added) in zip(TABLES.values(), definitions, strict=True):
            client.command(f"DROP DATABASE IF EXISTS {database} SYNC")
            client.command(f"CREATE DATABASE {database}")
            client.command(create.format(columns=SHARED_COLUMNS + added * latest))
            # The embedded engine has no cluster.
            front = (
                "Distributed(cluster, {}, {}, cityHash64(trace_id))" if distributed else "Merge({}, '^{}')"
            )
            client.command(
                f"CREATE TABLE {database}.distributed_{table} AS {database}.{table}"
                f" ENGINE = {front.format(database, table)}"
            )

    def send(self, signal, body, content_type="application/x-protobuf"):
        if signal not in TABLES:
            return
        decoder = DECODERS[signal]
        batch = (decoder.from_json if content_type == "application/json" else decoder.from_protobuf)(body)
        self.insert(signal, [*map(_span, batch.spans), *map(_log, batch.logs)])

    def insert(self, signal, rows):
        self.client.raw_insert(
            ".".join(TABLES[signal]),
            insert_block=b"\n".join(map(orjson.dumps, rows)),
            fmt="JSONEachRow",
            settings={"async_insert": 0, "max_partitions_per_insert_block": 0},
        )

    def wait_until_pulled(self, database):
        """Until every bucket is pulled at its present count, and every wanted trace was sought in full."""
        behind = " + ".join(
            f"""(SELECT count() FROM (
                    SELECT ts_bucket_start, count() AS n FROM {".distributed_".join(table)}
                    GROUP BY ts_bucket_start
                ) WHERE ('{name}', ts_bucket_start, n) NOT IN (SELECT * FROM {database}.pull_state FINAL))"""
            for name, table in zip(("spans", "logs"), TABLES.values(), strict=True)
        )
        unswept = f"""SELECT count() FROM {database}.pulled
            WHERE step > (SELECT max(value) FROM {database}.pull_state WHERE name = 'swept')"""
        until(lambda: not self.client.command(f"SELECT {behind}") and not self.client.command(unswept))


def with_both_counts(records):
    """Gives each span that has an input count an output count. The puller takes one alone for a loss."""
    for record in records:
        if isinstance(record, Span) and ATTRIBUTES["input"] in record.attributes:
            record.attributes.setdefault(ATTRIBUTES["output"], 0)
    return records


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)


def _bucket(nanoseconds):
    return nanoseconds // 10**9 // 1800 * 1800


def _span(row):
    start = row["timestamp"]
    finite = {name: text for name, text in row["attributes_string"].items() if _is_kept(text)}
    return row | {
        "ts_bucket_start": _bucket(start),
        "timestamp": f"{start // 10**9:010d}.{start % 10**9:09d}",
        "has_error": row["status_code"] == 2,
        "attributes_string": finite,
        "scope": {"name": row["scope_name"]},
    }


def _is_kept(text):
    try:
        return math.isfinite(float(text))
    except ValueError:
        return True


def _log(row):
    observed = row["observed_timestamp"] or time.time_ns()
    stamp = row["timestamp"] or observed
    attributes = {name: text for name, text in row["attributes_string"].items() if name != "event.name"}
    return row | {
        "ts_bucket_start": _bucket(stamp),
        "timestamp": stamp,
        "observed_timestamp": observed,
        "id": secrets.token_hex(13),
        "attributes_string": attributes,
    }
