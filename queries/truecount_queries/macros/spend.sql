{# Spend, charge by charge. A charge is a call, another cost, or what a row states beyond those. #}
{% from 'macros/filters.sql' import among with context %}

{% set kinds = 'decision spend grader_spend' %}
{% set counts = ['calls', 'failed_calls', 'unpriced_calls', 'input_tokens', 'output_tokens', 'cached_input_tokens', 'cache_hits'] %}
{% set added = cost_kinds | reject('eq', 'model') | list %}

{# What only a charge can say, by the name of its filter. #}
{% set of_charges = {'kind': 'cost_kind', 'call_model': 'call_model', 'agent': 'agent', 'tool': 'tool'} %}
{% set filters_charges = uses('unpriced', 'cache_hit', *of_charges) %}

{% macro _charges(whose, usd, counted={}) -%}
    SELECT
        time, month, kind, {{ dimensions | map(attribute='column') | join(', ') }}, labels, id, n, graded_by, failed_by, step_for,
        has_steps_for, notes, hint, readings, reasons, crashed, crashed_runs, looped, pays, agent_run_id, agent_run_start,
        {% for column in of_charges.values() %}
        toLowCardinality({{ whose.get(column, "''") }}) AS {{ column }},
        {% endfor %}
        {% for name in counts %}
        toInt64({{ counted.get(name, 0) }}) * sign AS {{ name }},
        {% endfor %}
        {% for kind in added %}
        if(cost_kind = '{{ kind }}', spend_usd, 0) AS {{ kind }}_usd,
        {% endfor %}
        toDecimal128({{ usd }}, 12) AS spend_usd
    FROM counted_v1 AS its
{%- endmacro %}

{# Rows with the same columns as the count's, and the same sums. #}
{% macro charges() -%}
(
    {{ _charges({'cost_kind': "'model'", 'call_model': 'its_model', 'agent': 'its_agent', 'tool': 'its_tool'}, 'ifNull(its_cost, 0) * sign', {
        'calls': "form = 'call'", 'failed_calls': "form = 'failed'", 'cache_hits': "form = 'cache_hit'",
        'unpriced_calls': "form = 'call' AND its_cost IS NULL", 'cached_input_tokens': 'its_cached',
        'input_tokens': 'ifNull(its_input, 0)', 'output_tokens': 'ifNull(its_output, 0)'}) }}
    ARRAY JOIN item_models AS its_model, item_agents AS its_agent, item_tools AS its_tool, item_forms AS form, item_costs AS its_cost,
        item_input_tokens AS its_input, item_output_tokens AS its_output, item_cached_tokens AS its_cached
    WHERE pays
    UNION ALL
    {{ _charges({'cost_kind': 'cost.kind', 'agent': 'cost.agent', 'tool': 'cost.tool'}, 'ifNull(cost.usd, 0) * sign',
        {'unpriced_calls': 'cost.usd IS NULL'}) }}
    ARRAY JOIN costs AS cost
    WHERE pays
    UNION ALL
    {{ _charges({'cost_kind': "'model'"},
        'its.spend_usd - (arraySum(usd -> ifNull(usd, 0), item_costs) + arraySum(cost -> ifNull(cost.usd, 0), costs)) * pays * sign') }}
    WHERE stated_cost IS NOT NULL AND spend_usd != 0
)
{%- endmacro %}

{# The filters that only spend and runs take. #}
{% macro selected() -%}
    {% for name, column in of_charges.items() if uses(name) %}{{ among(column, name) }} AND {% endfor %}
    {% for name, test in [('crashed', 'crashed'), ('looped', 'looped'), ('unpriced', 'its.unpriced_calls != 0'), ('cache_hit', 'its.cache_hits != 0')] if uses(name) %}
    {{ '(NOT {%s:Bool} OR %s)' % (name, test) if general else test }} AND
    {% endfor %}
    true
{%- endmacro %}

{# The rows that pass those filters: the count's own, unless the filters or `by_charge` need charges. #}
{% macro rows(by_charge=false) -%}
    (SELECT * FROM {{ charges() if by_charge or filters_charges else 'counted_v1' }} AS its WHERE {{ selected() }})
{%- endmacro %}
