{% from 'macros/causes.sql' import redacted %}
{% from 'macros/decisions.sql' import decision_columns, readable %}
{% from 'macros/verdicts.sql' import names, parsed %}
-- What users are promised. docs/reference/views.md describes each column.

CREATE OR REPLACE VIEW counted_v1 AS
SELECT {{ readable(redacted('reason')) }}
FROM decisions;

CREATE OR REPLACE VIEW current_v1 AS
SELECT {{ readable(redacted('reason')) }}
FROM decisions FINAL
WHERE sign = 1;

CREATE OR REPLACE VIEW totals_v1 AS
SELECT
    time, toStartOfMonth(time) AS month, kind,
    {{ dimensions | map(attribute='column') | join(', ') }}, labels,
    {% for name in ['graded_by', 'failed_by', 'step_for', 'has_steps_for'] %}
    {{ names('its.' ~ name) }} AS {{ name }},
    {% endfor %}
    arrayFilter(note -> note != '', splitByChar(' ', its.notes)) AS notes, hint,
    n, cost_usd, unpriced, spend_usd, calls, failed_calls, unpriced_calls, input_tokens, output_tokens,
    tool_usd, human_usd, other_usd, crashed, crashed_runs
FROM decisions AS its
WHERE kind NOT IN ('skipped', 'commit');

CREATE OR REPLACE VIEW decisions_v1 AS
SELECT {{ decision_columns() }}, arraySort({{ names('its.has_steps_for') }}) AS has_steps_for, lead_model, conversation
FROM current_v1 AS its
WHERE kind = 'decision';

CREATE OR REPLACE VIEW grades_v1 AS
SELECT
    its.id AS decision_id,
    fromUnixTimestamp64Nano(grade.time, 'UTC') AS graded_at,
    grade.unit || grade.name AS id,
    {% for name in ['source', 'basis', 'evaluation', 'grader', 'revision', 'outcome'] %}
    reading.{{ name }} AS {{ name }},
    {% endfor %}
    CAST(its_label, 'String') AS label, grade.value AS value, grade.error AS error,
    {{ redacted('grade.reason') }} AS reason, if(source IN ('ai_judge', 'human'), '', grade.explanation) AS explanation,
    CAST(grade.carrier, 'String') AS carrier,
    if(grade.unit = grade.name, '', grade.unit) AS trace_id,
    if(grade.carrier = 'log', grade.logged_on, left(grade.name, 16)) AS span_id,
    grade.stated_id AS stated_response_id, grade.stated_key AS stated_key, grade.stated_scope AS stated_scope,
    grade.stated_cost AS stated_cost_usd, grade.grader_cost AS grader_cost_usd
FROM decisions AS its FINAL
ARRAY JOIN
    grades AS grade,
    arraySlice({{ parsed('readings') }}, 1, length(grades)) AS reading,
    arraySlice(marks.finding.label, 1, length(grades)) AS its_label
WHERE sign = 1;

CREATE OR REPLACE VIEW calls_v1 AS
SELECT
    item.id AS id,
    fromUnixTimestamp64Nano(item.start, 'UTC') AS started_at,
    CAST(item.service, 'String') AS service, CAST(item.model, 'String') AS model,
    item.response_id AS response_id, item.trace_id AS trace_id, item.span_id AS span_id,
    CAST(its_origin, 'String') AS cost_origin, CAST(its_price, 'String') AS priced_as,
    toBool(kind = 'grader_spend') AS by_grader, toBool(item.form = 'failed') AS failed,
    item.input_tokens AS input_tokens, item.output_tokens AS output_tokens, its_cost AS cost_usd
FROM (SELECT kind, items, item_costs, item_origins, item_priced_as FROM decisions FINAL WHERE sign = 1 AND pays)
ARRAY JOIN items AS item, item_costs AS its_cost, item_origins AS its_origin, item_priced_as AS its_price
WHERE item.form != 'none';

CREATE OR REPLACE VIEW costs_v1 AS
WITH
    arrayMap(c -> (toString(c.kind), toString(c.name), toBool(true), c.trace_id, c.span_id, c.usd), arrayFilter(_ -> pays, costs)) AS added_costs,
    -- What is stated beyond any call's cost: by an episode, by a decision with no call, or as a grader's fee.
    toDecimal128(spend_usd - arraySum(c -> ifNull(c.6, 0), added_costs)
        - arraySum((form, usd) -> ifNull(usd, 0) * (pays AND form != 'none'), items.form, item_costs), 12) AS beyond_calls
SELECT
    if(its.kind = 'decision' OR (its.kind = 'spend' AND graded_by != 0), id, '') AS decision_id, time, CAST(service, 'String') AS service,
    cost.1 AS kind, cost.2 AS name, cost.3 AS added, toBool(its.kind = 'grader_spend') AS by_grader,
    cost.4 AS trace_id, cost.5 AS span_id, cost.6 AS cost_usd
FROM decisions AS its FINAL
ARRAY JOIN arrayConcat(added_costs, arrayFilter(c -> c.6 != 0, [('model', '', toBool(false), '', '', beyond_calls)])) AS cost
WHERE sign = 1;

CREATE OR REPLACE VIEW episodes_v1 AS
SELECT id AS decision_id, arraySort(item_ids) AS call_ids
FROM current_v1
WHERE kind = 'decision' AND length(item_ids) > 1;

CREATE OR REPLACE VIEW skipped_v1 AS
SELECT id AS what, note AS why
FROM decisions
WHERE time = toDateTime64(0, 9) AND kind = 'skipped'
GROUP BY what, why
HAVING sum(sign) > 0;

CREATE OR REPLACE VIEW status_v1 AS
WITH (SELECT argMax(note, version) FROM decisions WHERE time = toDateTime64(0, 9) AND kind = 'commit') AS progress
SELECT
    fromUnixTimestamp64Nano(JSONExtract(progress, 'counted', 'settled_through', 'Nullable(Int64)'), 'UTC') AS settled_through,
    minOrNull(received) AS waiting_since,
    (SELECT toDateTime(maxOrNull(value), 'UTC') FROM pull_state WHERE name = 'pulled_at') AS pulled_at,
    JSONExtractString(progress, 'basis', 'config_sha256') AS config_sha256
FROM inbox
WHERE seq > JSONExtract(ifNull(progress, '{}'), 'counted', 'cursor', 'Map(String, UInt64)')[writer];
