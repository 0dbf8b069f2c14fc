-- Providers' bills: a row for each day of each export. A file is then a few rows, and so one atomic block.
-- A newer export is only added. Which one stands for a day is worked out on reading.
CREATE TABLE IF NOT EXISTS bills (
    id String,  -- a hash of what the file says
    imported_at Int64,  -- in nanoseconds. Of a file's imports, only the latest is read
    place UInt32,  -- of the export among its file's
    account String,  -- as the user named it
    as_newest Bool,
    provider LowCardinality(String),
    kind LowCardinality(String),
    format LowCardinality(String),
    scope String,
    key_ids Array(String),  -- hashes, of the export's API keys
    key_names Array(String),
    as_of Nullable(Int64),
    day Date32,
    is_covered Bool,  -- false where the export only amends the day
    lines String CODEC(ZSTD(1)),  -- the day's sums, as a JSON list of books/bills/lines.py's BillLine
    -- An erasure leaves bills alone, so a response id is kept only as a hash.
    calls Array(Tuple(
        hash UInt64, time Int64, model LowCardinality(String), model_id LowCardinality(String),
        usd Decimal(38, 12), rounding Decimal(38, 12), input_tokens Int64, output_tokens Int64
    )) CODEC(ZSTD(1))
)
ENGINE = MergeTree
ORDER BY (day, id)
SETTINGS {{ durable }};
