-- A statement exists once it has a row here, which is written after its other rows.
CREATE TABLE IF NOT EXISTS statements (
    statement String,
    name String,
    at DateTime64(9, 'UTC') DEFAULT now64(9),
    record String  -- the `Closed` of books/statements/closed.py, in JSON
)
ENGINE = MergeTree
ORDER BY (name, at)
-- An erasure's mutation has a record's text, which may hold what a later erasure takes. 0 would keep them all.
SETTINGS finished_mutations_to_keep = 1, {{ durable }};

-- Each row of the count that a statement selected, graded or not, as hashes and amounts.
-- books/statements/sql/frozen.sql makes them, and explains the columns.
CREATE TABLE IF NOT EXISTS statement_rows (
    statement LowCardinality(String),
    time DateTime64(9, 'UTC') CODEC(Delta, LZ4),
    state UInt64 CODEC(NONE),
    counted Bool,
    correct Bool,
    unpriced Bool,
    cost_usd Decimal(38, 12),
    calls Array(UInt64),
    call_costs Array(Decimal(38, 12)),
    costs_its_calls Bool,
    usage UInt32 CODEC(NONE),
    grades UInt64 CODEC(NONE),
    relatives UInt32,
    lost_calls Bool DEFAULT false,
    lost_grades Bool DEFAULT false
)
ENGINE = MergeTree
PARTITION BY statement
ORDER BY ()
-- A statement is written once and read whole, so merging its parts would gain nothing.
SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1, default_compression_codec = 'LZ4', {{ durable }};

-- A statement's figures for each type, model, service and label value.
CREATE TABLE IF NOT EXISTS statement_lines (
    statement LowCardinality(String),
    key LowCardinality(String),
    value String,
    erased Bool DEFAULT false,
    decisions Int64,
    correct Int64,
    priced_correct Int64,
    unpriced Int64,
    spend_usd Decimal(38, 12),
    all_spend_usd Decimal(38, 12),
    unpriced_calls Int64
)
ENGINE = MergeTree
PARTITION BY statement
ORDER BY key
SETTINGS {{ durable }};

-- The hashes of what a pending erasure has to take from statements.
CREATE TABLE IF NOT EXISTS statement_erasures (
    erasure String,
    what Enum8('call', 'graded_call', 'label'),
    hash UInt64
)
ENGINE = MergeTree
ORDER BY erasure
SETTINGS {{ durable }};
