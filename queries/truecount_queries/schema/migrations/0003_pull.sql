-- What was copied from SigNoz: a row for each span and log record, so that none is copied twice,
-- and one with the digest 0 for each trace that is wanted whole.
CREATE TABLE IF NOT EXISTS pulled (
    trace_id String,
    digest UInt64,
    step UInt64,
    INDEX by_step step TYPE minmax
)
ENGINE = MergeTree
ORDER BY (trace_id, digest)
SETTINGS index_granularity = 1024, {{ durable }};

-- How far the puller has come: each half-hour bucket's row count when it was last pulled (`spans`,
-- `logs`), the last step whose traces were sought in all buckets (`swept`), and its last success (`pulled_at`).
CREATE TABLE IF NOT EXISTS pull_state (
    name LowCardinality(String),
    bucket UInt64,
    value UInt64
)
ENGINE = ReplacingMergeTree
ORDER BY (name, bucket)
SETTINGS {{ durable }};
