{% from 'macros/decisions.sql' import decision_columns %}
{% from 'macros/facts.sql' import dimensions, kinds, measures %}
{% macro working(kind) -%}
    settled FINAL WHERE kind = '{{ kind }}' AND grain = '' AND settled.time = toDateTime64(0, 9)
{%- endmacro %}
{% macro text() %}{% for name in varargs %}JSONExtractString(body, '{{ name }}') AS {{ name }}{{ ', ' if not loop.last }}{% endfor %}{% endmacro %}
{% macro field(name, type) %}JSONExtract(body, '{{ name }}', 'Nullable({{ type }})'){% endmacro %}
-- What users are promised. docs/views.md describes each column.

CREATE OR REPLACE VIEW tallies_v1 AS
SELECT kind AS fact, grain, time, key AS id, {{ dimensions }}, {{ measures | join(', ') }}, about, tool_path, marks,
    body AS detail
FROM settled FINAL
WHERE kind IN {{ kinds }};

CREATE OR REPLACE VIEW decisions_v1 AS
SELECT {{ decision_columns() }}, has_steps_for
FROM tallies_v1
WHERE fact = 'decision' AND grain = 'row';

CREATE OR REPLACE VIEW grades_v1 AS
SELECT
    key AS decision_id,
    fromUnixTimestamp64Nano(JSONExtractInt(body, 'start'), 'UTC') AS graded_at,
    {{ text('id', 'source', 'basis', 'evaluation', 'grader', 'revision', 'outcome', 'label', 'value', 'error', 'reason',
        'explanation', 'carrier', 'trace_id', 'span_id') }},
    {% for name in ['response_id', 'key', 'scope'] %}
    JSONExtractString(body, 'subject', '{{ name }}') AS stated_{{ name }},
    {% endfor %}
    {{ field('stated_cost', 'Decimal(38, 12)') }} AS stated_cost_usd,
    {{ field('grader_cost', 'Decimal(38, 12)') }} AS grader_cost_usd
FROM {{ working('grade') }};

CREATE OR REPLACE VIEW calls_v1 AS
SELECT
    key AS id,
    fromUnixTimestamp64Nano(JSONExtractInt(body, 'start'), 'UTC') AS started_at,
    {{ text('service', 'model', 'response_id', 'trace_id', 'span_id', 'cost_origin', 'priced_as') }},
    toBool(JSONExtractString(body, 'role') = 'graders') AS by_grader,
    toBool(JSONExtractInt(body, 'failed_calls')) AS failed,
    {{ field('input_tokens', 'Int64') }} AS input_tokens,
    {{ field('output_tokens', 'Int64') }} AS output_tokens,
    {{ field('cost', 'Decimal(38, 12)') }} AS cost_usd
FROM {{ working('subject') }} AND startsWith(key, 'c')
    AND JSONExtractInt(body, 'calls') + JSONExtractInt(body, 'failed_calls') > 0;

CREATE OR REPLACE VIEW episodes_v1 AS
SELECT DISTINCT key AS decision_id, JSONExtract(body, 'call_keys', 'Array(String)') AS call_ids
FROM {{ working('episode') }};

CREATE OR REPLACE VIEW locations_v1 AS
SELECT key AS id, fromUnixTimestamp64Nano(arrayJoin(JSONExtract(body, 'times', 'Array(Int64)')), 'UTC') AS at
FROM {{ working('subject') }};

CREATE OR REPLACE VIEW run_times_v1 AS
SELECT about['run'] AS run, time AS at
FROM settled
WHERE grain = 'row';

CREATE OR REPLACE VIEW skipped_v1 AS
SELECT {{ text('what', 'why') }}
FROM {{ working('skipped') }};

CREATE OR REPLACE VIEW status_v1 AS
WITH (SELECT argMax(body, version) FROM settled WHERE grain = '' AND kind = 'progress') AS progress
SELECT
    fromUnixTimestamp64Nano(JSONExtract(progress, 'settled_through', 'Nullable(Int64)'), 'UTC') AS settled_through,
    minOrNull(received) AS waiting_since,
    (SELECT toDateTime(maxOrNull(value), 'UTC') FROM pull_state WHERE name = 'pulled_at') AS pulled_at,
    JSONExtractString(progress, 'basis', 'config_sha256') AS config_sha256
FROM inbox
WHERE seq > JSONExtract(ifNull(progress, '{}'), 'cursor', 'Map(String, UInt64)')[writer];
