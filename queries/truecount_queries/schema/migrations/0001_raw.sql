-- What was received, in the order of its arrival. The columns and their encoding are SigNoz's,
-- except that prompts, answers and tool arguments stand apart, in the `content` columns.
-- Partitions are weeks, so that an expiry rewrites one week at most.
CREATE TABLE IF NOT EXISTS raw_spans (
    writer LowCardinality(String),
    seq UInt64,
    timestamp DateTime64(9, 'UTC'),
    duration_nano UInt64,
    trace_id String,
    span_id String,
    parent_span_id String,
    name LowCardinality(String),
    kind Int8,
    status_code Int16,
    status_message String,
    trace_state String,
    attributes_string Map(LowCardinality(String), String),
    attributes_number Map(LowCardinality(String), Float64),
    attributes_bool Map(LowCardinality(String), Bool),
    resources_string Map(LowCardinality(String), String),
    scope_name LowCardinality(String),
    events Array(String),
    links String,
    content Map(LowCardinality(String), String),
    content_events Array(String),
    INDEX by_trace trace_id TYPE bloom_filter(0.002),
    digest UInt64,  -- of a row that was pulled
    received DateTime('UTC') DEFAULT now(),
    expired Enum8('nothing' = 0, 'content' = 1, 'raw' = 2) DEFAULT 'nothing'
)
ENGINE = MergeTree
PARTITION BY toMonday(received)
ORDER BY (writer, seq)
SETTINGS {{ durable }};

CREATE TABLE IF NOT EXISTS raw_logs (
    writer LowCardinality(String),
    seq UInt64,
    timestamp UInt64,
    observed_timestamp UInt64,
    trace_id String,
    span_id String,
    attributes_string Map(LowCardinality(String), String),
    attributes_number Map(LowCardinality(String), Float64),
    attributes_bool Map(LowCardinality(String), Bool),
    resources_string Map(LowCardinality(String), String),
    scope_name LowCardinality(String),
    content Map(LowCardinality(String), String),
    content_body String,
    digest UInt64,  -- of a row that was pulled
    received DateTime('UTC') DEFAULT now(),
    expired Enum8('nothing' = 0, 'content' = 1, 'raw' = 2) DEFAULT 'nothing'
)
ENGINE = MergeTree
PARTITION BY toMonday(received)
ORDER BY (writer, seq)
SETTINGS {{ durable }};

-- One row per batch, written after its raw rows and before its acknowledgement. Raw rows that the
-- inbox does not list were never acknowledged, and are never counted.
CREATE TABLE IF NOT EXISTS inbox (
    writer LowCardinality(String),
    seq UInt64,
    spans UInt64,
    logs UInt64,
    received DateTime64(6, 'UTC') DEFAULT now64(6),
    PROJECTION heads (SELECT writer, max(seq), sum(spans), sum(logs) GROUP BY writer)
)
ENGINE = MergeTree
ORDER BY (writer, seq)
SETTINGS {{ durable }};

-- When each outcome file was first seen: the time of its rows that state none.
CREATE TABLE IF NOT EXISTS uploads (
    digest String,
    stamp UInt64
)
ENGINE = MergeTree
ORDER BY digest
SETTINGS {{ durable }};
