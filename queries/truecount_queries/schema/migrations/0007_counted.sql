-- The count is derived from the raw rows, so the one in the old layout is not converted but made anew.
DROP TABLE IF EXISTS settled;
DROP VIEW IF EXISTS tallies_v1;
DROP VIEW IF EXISTS locations_v1;
DROP VIEW IF EXISTS run_times_v1;

-- What the rules read of the raw rows: for each round, the records that it added to each unit.
-- Rows are only added, and those of a round that did not commit are never read.
CREATE TABLE IF NOT EXISTS records (
    generation UInt64,  -- each recount makes another
    round UInt64,
    unit UInt64 CODEC(Delta, ZSTD(1)),  -- a hash of its name
    weight Int32,  -- about how many records these are. If it is negative, they replace the unit's earlier ones
    names Array(UInt64),  -- hashes of the ids and keys under which others must find this unit
    body String CODEC(ZSTD(1))  -- the types of rules/records.py, in MessagePack
)
ENGINE = MergeTree
PARTITION BY generation
ORDER BY (round, unit)
-- A late grade reads one unit from anywhere in history, so granules and blocks are small.
SETTINGS index_granularity = 32, min_compress_block_size = 4096, {{ durable }};

-- The count. A round commits by adding one block here, which ClickHouse does atomically.
-- A row is taken back by a copy of it with the sign -1, and merges remove such pairs.
CREATE TABLE IF NOT EXISTS decisions (
    sign Int8,
    version UInt64,  -- a hash of the draft

    -- The draft, which rules/rows.py explains.
    time DateTime64(9, 'UTC') CODEC(Delta, ZSTD(1)),
    id String,
    kind Enum8('decision', 'unmatched', 'spend', 'grader_spend', 'notice', 'skipped', 'commit'),
    service LowCardinality(String),
    deployment LowCardinality(String),
    model LowCardinality(String),
    lead_model LowCardinality(String),
    decision_type LowCardinality(String),
    difficulty LowCardinality(String),
    layer LowCardinality(String),
    agent_revision LowCardinality(String),
    environment_revision LowCardinality(String),
    simulator_revision LowCardinality(String),
    run String,
    case_id String,
    trial String,
    conversation String,
    labels Map(LowCardinality(String), String),
    items Array(Tuple(
        id String, start Int64, form Enum8('call', 'failed', 'cache_hit', 'none'),
        service LowCardinality(String), model LowCardinality(String),
        response_id String, shared_id Bool, trace_id String, span_id String,
        input_tokens Nullable(Int64), output_tokens Nullable(Int64), parts Array(Int64),
        price_name LowCardinality(String), cost Nullable(Decimal(38, 12)), cost_origin LowCardinality(String),
        cached_tokens Int64, agent LowCardinality(String), tool LowCardinality(String),
        related Array(Tuple(reason LowCardinality(String), trace_id String, span_id String))
    )),
    grades Array(Tuple(
        name String, unit String, carrier Enum8('span', 'event', 'log'), logged_on String, time Int64,
        value String, error String, reason String, explanation String, cause String,
        stated_id String, stated_key String, stated_scope String,
        stated_cost Nullable(Decimal(38, 12)), grader_cost Nullable(Decimal(38, 12))
    )),
    marks Array(Tuple(
        place LowCardinality(String),
        finding Tuple(
            evaluation LowCardinality(String), source LowCardinality(String), by_checker Bool,
            grader LowCardinality(String), revision LowCardinality(String), label LowCardinality(String),
            score Nullable(Float64), passed LowCardinality(String), fault LowCardinality(String), lower_is_better Bool
        ),
        turn UInt32
    )),
    pays Bool,
    outermost Bool,
    stated_cost Nullable(Decimal(38, 12)),
    stated_origin LowCardinality(String),
    hint LowCardinality(String),
    crashed Bool,
    tool_path String,
    tool_error String,
    tools_under String,
    note String,
    times UInt64,
    rests_on_sources Bool,
    costs Array(Tuple(
        kind LowCardinality(String), name LowCardinality(String), usd Nullable(Decimal(38, 12)), trace_id String, span_id String,
        agent LowCardinality(String), tool LowCardinality(String)
    )),
    crashes UInt32,
    inner_costs Array(Nullable(Decimal(38, 12))),
    inner_places Array(UInt32),
    agent_run Tuple(
        id UInt64, start Int64, looped Bool, agent LowCardinality(String), key String, conversation String,
        tool_path String, trace_id String
    ),
    -- Trials lie together, since answers about them read them one by one.
    is_trial Bool MATERIALIZED case_id != '',

    -- What the last stage makes of the draft. The sets of sources are bits, as in schema/sources.py.
    graded_by UInt8,
    failed_by UInt8,
    step_for UInt8,
    has_steps_for UInt8,
    -- These two are lists, kept as text because few differ and rows are grouped by them.
    notes LowCardinality(String),
    readings LowCardinality(String),
    troubled Bool,
    looped Bool,  -- of `agent_run`, as a column that the projection can group by
    item_costs Array(Nullable(Decimal(38, 12))),
    item_origins Array(LowCardinality(String)),
    item_priced_as Array(LowCardinality(String)),

    -- Its measures. They carry the row's sign, so that plain sums are right before any merge.
    n Int64,
    cost_usd Decimal(38, 12),
    unpriced Int8,
    with_case Int8,
    held_calls Int32,
    spend_usd Decimal(38, 12),
    calls Int32,
    failed_calls Int32,
    unpriced_calls Int32,
    input_tokens Int64,
    output_tokens Int64,
    -- Of the spend, what is no model's.
    tool_usd Decimal(38, 12),
    human_usd Decimal(38, 12),
    other_usd Decimal(38, 12),
    crashed_runs Int32,
    with_conversation Int8,
    cached_input_tokens Int64,
    cache_hits Int32,

    INDEX by_id id TYPE bloom_filter(0.002),
    INDEX by_call items.id TYPE bloom_filter(0.002),
    INDEX by_run run TYPE bloom_filter,
    -- The engine answers from this where it can, so that the headline does not slow with history.
    PROJECTION months (
        SELECT
            sum(n), sum(cost_usd), sum(toDecimal256(cost_usd, 12) * abs(cost_usd)), sum(unpriced), sum(with_case),
            sum(held_calls), sum(spend_usd), sum(calls), sum(failed_calls), sum(unpriced_calls),
            sum(input_tokens), sum(output_tokens), sum(tool_usd), sum(human_usd), sum(other_usd), sum(crashed_runs),
            sum(with_conversation), sum(cached_input_tokens), sum(cache_hits)
        GROUP BY
            toStartOfMonth(time), kind, layer, graded_by, failed_by, step_for, has_steps_for, notes, hint, crashed, looped, readings,
            service, deployment, model, lead_model, decision_type, difficulty, agent_revision, environment_revision, simulator_revision
    )
)
ENGINE = VersionedCollapsingMergeTree(sign, version)
ORDER BY (is_trial, time)
SETTINGS deduplicate_merge_projection_mode = 'rebuild', default_compression_codec = 'ZSTD(1)', {{ durable }};

-- What an instance asks of the one that settles.
CREATE TABLE IF NOT EXISTS requests (
    id String,
    what String,
    detail String
)
ENGINE = Memory
SETTINGS max_rows_to_keep = 100;
