{# The calls on both sides of a reconciliation. #}
{% from 'macros/filters.sql' import moment with context %}

{# A call may be billed on the day before or after its own. So the period's neighbours are compared too, and theirs are read. #}
{% set start, end = moment('from'), moment('to') %}
{% set near_period = 'day BETWEEN toDate32(%s) - 2 AND toDate32(%s) + 1' % (start, end) %}

{# The calls that bills list one by one. Each is as its latest export has it. #}
{% macro billed_calls(days=near_period) -%}
(
    SELECT
        call.hash AS hash, toBool(true) AS is_billed, latest.1 AS billed_day, latest.2 AS billed_provider, latest.3 AS billed_account,
        {% for field in ['time', 'model', 'model_id', 'usd', 'rounding', 'input_tokens', 'output_tokens'] %}
        tupleElement(latest.4, {{ loop.index + 1 }}) AS billed_{{ field }},
        {% endfor %}
        argMax((day, toString(provider), account, CAST(call, 'Tuple(UInt64, Int64, String, String, Decimal(38, 12), Decimal(38, 12), Int64, Int64)')),
            (imported_at, place)) AS latest
    FROM bills
    ARRAY JOIN calls AS call
    WHERE {{ days }}
    GROUP BY hash
)
{%- endmacro %}

{# Each call that reached a provider, with its row's sign. A decision that only states its cost is one too.
   A row's time is that of its decision's first call, so it cannot narrow the search. #}
{% macro counted_calls() -%}
(
    SELECT
        sign, {{ dimensions | map(attribute='column') | join(', ') }}, labels,
        start, toDate32(fromUnixTimestamp64Nano(start, 'UTC')) AS own_day, call_model, price_name, parts, cost, response_id, trace_id,
        ifNull(its_input, 0) AS input_tokens, ifNull(its_output, 0) AS output_tokens,
        its_stated_cost IS NOT NULL AS is_stated, response_id != '' AND NOT shared_id AS has_id,
        -- Some sellers mark their ids: see books/reconciliation/sellers.py.
        multiIf({% for prefix in ['gen-', 'msg_bdrk_', 'msg_vrtx_'] %}startsWith(response_id, '{{ prefix }}'), '{{ prefix }}', {% endfor %}'') AS id_prefix
    FROM decisions
    ARRAY JOIN items.start AS start, items.form AS form, items.model AS call_model, items.price_name AS price_name,
        items.parts AS parts, items.response_id AS response_id, items.shared_id AS shared_id, items.trace_id AS trace_id,
        items.input_tokens AS its_input, items.output_tokens AS its_output, items.cost AS its_stated_cost, item_costs AS cost
    PREWHERE pays AND arrayExists(its -> {{ _is_near('its') }}, items.start)
    WHERE (form = 'call' OR ifNull(cost, 0) != 0) AND {{ _is_near('start') }}
)
{%- endmacro %}

{% macro _is_near(time) -%}
    {{ time }} BETWEEN toUnixTimestamp64Nano({{ start }}) - 2 * 86400000000000 AND toUnixTimestamp64Nano({{ end }}) + 2 * 86400000000000
{%- endmacro %}

{# As in books/bills/exports.py. No billed call has the hash 0. #}
{% set hash = 'if(has_id, reinterpretAsUInt64(SHA256(response_id)), 0)' %}
