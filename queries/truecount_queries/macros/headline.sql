{# R10, and the keys that it can be broken down by. #}
{% from 'macros/facts.sql' import described %}
{% from 'macros/filters.sql' import at_level, telling_grade, verdict_filters with context %}

{% macro counted() -%}
    -- Only a proof counts: never a model's opinion, or a person's.
    fact = 'decision' AND {source:String} IN ('math', 'reality', 'provable') AND has(graded_by, {source:String})
        AND {{ at_level('{source:String}') }}
        AND {{ verdict_filters('{source:String}') }} AS counted,
    counted AND NOT has(failed_by, {source:String}) AS is_correct
{%- endmacro %}

{% macro figures() -%}
    sumIf(n, counted) AS decisions,
    sumIf(n, is_correct) AS correct,
    correct / nullIf(decisions, 0) AS correct_rate,
    -- Wrong answers' spend is in. Decisions of unknown cost are out, on both sides of the division.
    sumIf(spend_usd, counted) AS spend,
    toFloat64(spend) / nullIf(sumIf(n - unpriced, is_correct), 0) AS cost_per_correct_usd,
    sumIf(unpriced, counted) AS unpriced_decisions,
    sumIf(with_case, counted) AS decisions_with_case
{%- endmacro %}

{% set keys = {
    'service': 'service', 'model': 'model', 'layer': 'layer', 'evaluation': 'split.1', 'grader': 'split.2',
    'run': "about['run']", 'case': "about['case']", 'trial': "about['trial']",
    'reason': telling_grade('{source:String}') ~ '.reason',
    'grader_revision': telling_grade('{source:String}') ~ '.revision',
    'hour': "toUnixTimestamp(time - toIntervalSecond(toMinute(time, {tz:String}) * 60 + toSecond(time, {tz:String})))",
    'day': 'toDate32(time, {tz:String})',
    'week': 'toDate32(time, {tz:String}) - (toDayOfWeek(time, 0, {tz:String}) - 1)',
} %}

{# A key that was not asked for is a constant, and splits nothing. #}
{% macro key_columns() -%}
    {% for name in described + keys | list if uses('by.' ~ name) %}
    if(has({by:Array(String)}, '{{ name }}'), toString({{ keys.get(name, name) }}), '') AS by_{{ name }},
    {% endfor %}
    {{ "arrayMap(name -> if(startsWith(name, 'label.'), about[name], ''), {by:Array(String)})" if uses('by.label') else '[]' }} AS by_labels
{%- endmacro %}

{% macro key_names() -%}
    {% for name in described + keys | list if uses('by.' ~ name) %}by_{{ name }}, {% endfor %}by_labels
{%- endmacro %}
