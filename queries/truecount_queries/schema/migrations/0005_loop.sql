-- What reviewers did with candidates. It is a log: a candidate's state is read from its rows in order.
CREATE TABLE IF NOT EXISTS reviews (
    id UUID DEFAULT generateUUIDv4(),
    at DateTime64(9, 'UTC') DEFAULT now64(9),
    candidate String,
    action LowCardinality(String),
    reviewer String,
    note String,
    detail String  -- JSON, by action. It holds nothing of a trace but ids and times
)
ENGINE = MergeTree
ORDER BY (at, id)
SETTINGS {{ durable }};

-- The cases of each run, as ids and digests. Their text stays in the user's repository.
CREATE TABLE IF NOT EXISTS registrations (
    at DateTime64(9, 'UTC') DEFAULT now64(9),
    run String,
    case_id String,
    fingerprint String,
    expectations String,
    candidate String,
    reviewed String,
    given String,
    grader_revision String
)
ENGINE = MergeTree
ORDER BY (case_id, run, at)
SETTINGS {{ durable }};
