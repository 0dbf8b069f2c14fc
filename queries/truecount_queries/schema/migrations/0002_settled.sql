-- All that is derived from the raw rows. It is one table because ClickHouse commits one part of one
-- table atomically: a round's rows, its rollups and its cursor appear together or not at all.
CREATE TABLE IF NOT EXISTS settled (
    kind LowCardinality(String),
    grain Enum8('' = 0, 'row' = 1, 'hour' = 2, 'day' = 3, 'month' = 4, 'total' = 5),
    time DateTime64(9, 'UTC'),
    key String CODEC(ZSTD(1)),
    sub String CODEC(ZSTD(1)),
    version UInt64,
    gone UInt8,

    -- Working rows have no grain and no time. They are found by key, and are a JSON body alone,
    -- since every column costs every row, and they are most of the rows.
    body String CODEC(ZSTD(1)),

    -- Facts are what answers read: one row each at the grain 'row', and summed by hour, day and month.
    -- A 'total' is a month's too, and is described by its layer alone.
    service LowCardinality(String),
    deployment LowCardinality(String),
    model LowCardinality(String),
    decision_type LowCardinality(String),
    difficulty LowCardinality(String),
    layer LowCardinality(String),
    agent_revision LowCardinality(String),
    environment_revision LowCardinality(String),
    simulator_revision LowCardinality(String),
    graded_by Array(LowCardinality(String)),
    failed_by Array(LowCardinality(String)),
    step_for Array(LowCardinality(String)),
    has_steps_for Array(LowCardinality(String)),
    notes Array(LowCardinality(String)),
    hint LowCardinality(String),
    graders Array(Tuple(source String, evaluation String, grader String, revision String, failed Bool)),

    n Int64,
    unpriced Int64,
    with_case Int64,
    calls Int64,
    failed_calls Int64,
    input_tokens Int64,
    output_tokens Int64,
    spend_usd Decimal(38, 12),
    spend_squares Decimal(76, 24) CODEC(ZSTD(1)),

    -- Too varied to sum by, so at the grain 'row' only.
    about Map(String, String) CODEC(ZSTD(1)),
    tool_path String CODEC(ZSTD(1)),
    marks Array(Tuple(
        place String, source String, evaluation String, grader String,
        outcome String, reason String, why String, cause String, revision String, note String
    )) CODEC(ZSTD(1)),

    -- Tells when a run took place, so that a gate reads only those minutes.
    INDEX by_run about['run'] TYPE bloom_filter GRANULARITY 8
)
ENGINE = ReplacingMergeTree(version, gone)
-- The grain leads, so that an answer finds all its cells in one stretch of each part.
ORDER BY (grain, kind, time, key, sub)
PRIMARY KEY (grain, kind, time, key)
-- An erasure's last step needs the cleanup, which drops the rows that are gone.
SETTINGS index_granularity = 512, allow_experimental_replacing_merge_with_cleanup = 1, {{ durable }};

-- The settler says here that it lives. In memory, so that an idle service writes nothing to disk.
CREATE TABLE IF NOT EXISTS heartbeats (
    term String,
    note String,
    at DateTime64(3, 'UTC') DEFAULT now64(3)
)
ENGINE = Memory
SETTINGS max_rows_to_keep = 20;
