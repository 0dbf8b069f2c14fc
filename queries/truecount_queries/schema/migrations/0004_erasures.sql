-- What each erasure removes, by ids alone: a trace's, a trace's and a span's joined, or a grade's.
-- The rows stay, so that the puller leaves the same traces and spans alone.
CREATE TABLE IF NOT EXISTS forgotten (
    erasure LowCardinality(String),
    trace String,
    id String
)
ENGINE = MergeTree
ORDER BY (trace, id)
SETTINGS index_granularity = 1024, {{ durable }};

-- A row once an erasure's ids are all listed, and another once it is done.
CREATE TABLE IF NOT EXISTS erasures (
    erasure String,
    done Bool,
    attributes Array(String),  -- those that were read, on which a log record's id depends
    at DateTime64(3, 'UTC') DEFAULT now64(3)
)
ENGINE = MergeTree
ORDER BY erasure
SETTINGS {{ durable }};
