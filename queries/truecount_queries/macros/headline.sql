{# R10, and the keys that it can be broken down by. #}
{% from 'macros/filters.sql' import at_level, source_bit, telling_grade, verdict_filters with context %}

{% set measures = 'cost_usd cost_squares unpriced with_case with_conversation' %}

{% macro counted(also='') -%}
    {{ source_bit('source') }},
    -- Only a proof counts: never a model's opinion, or a person's.
    kind = 'decision' AND {source:String} IN ('math', 'reality', 'provable') AND bitTest(graded_by, source_bit)
        AND {{ at_level('source_bit') }}{{ verdict_filters('source') }}{{ ' AND ' ~ also if also }} AS counted,
    counted AND NOT bitTest(failed_by, source_bit) AS is_correct
{%- endmacro %}

{% macro figures() -%}
    sumIf(n, counted) AS decisions,
    sumIf(n, is_correct) AS correct,
    correct / nullIf(decisions, 0) AS correct_rate,
    -- Wrong answers' spend is in. Decisions of unknown cost are out, on both sides of the division.
    sumIf(cost_usd, counted) AS spend,
    sumIf(n - unpriced, is_correct) AS priced_correct,
    toFloat64(spend) / nullIf(priced_correct, 0) AS cost_per_correct_usd,
    -- For its interval.
    toFloat64(sumIf(cost_usd, is_correct)) AS spend_on_correct,
    toFloat64(sumIf(cost_squares, counted)) AS spend_squares,
    sumIf(unpriced, counted) AS unpriced_decisions,
    sumIf(with_case, counted) AS decisions_with_case,
    sumIf(with_conversation, counted) AS decisions_with_conversation
{%- endmacro %}

{# Whether a decision that holds a row's calls has a verdict: the row's own, or that of an episode above it. #}
{% set covered = 'bitTest(bitOr(graded_by, step_for), source_bit)' %}
{# What outcomes have added to a row's cost, as an escalation does. A row tells it from tools' costs only by its kind. #}
{% set outcomes_usd = "arraySum(added -> if(added.kind = 'tool', 0, ifNull(added.usd, 0)), costs)" %}
{% set left_by_crash = "crashed AND kind != 'grader_spend' AND NOT " ~ covered %}

{% macro crashes(also='') -%}
    {% set lost = left_by_crash ~ (' AND ' ~ also if also else '') %}
    sumIf(crashed_runs, {{ lost }}) AS crashes,
    sumIf(spend_usd, {{ lost }}) AS crashed_spend
{%- endmacro %}

{% macro coverage() -%}
    toFloat64(sumIf(spend_usd, in_layer AND kind != 'grader_spend' AND {{ covered }}))
        / nullIf(toFloat64(sumIf(spend_usd, in_layer AND kind != 'grader_spend')), 0) AS coverage
{%- endmacro %}

{% set of_rows = {
    'hour': "toString(intDiv(toUnixTimestamp64Nano(time), 1000000000) - toMinute(time, {tz:String}) * 60 - toSecond(time, {tz:String}))",
    'day': 'toDate32(time, {tz:String})',
    'week': 'toDate32(time, {tz:String}) - (toDayOfWeek(time, 0, {tz:String}) - 1)',
    'month': 'month' if uses('utc') and not general else 'toDate32(time, {tz:String}) - (toDayOfMonth(time, {tz:String}) - 1)',
} %}
{% for dimension in dimensions %}{% set _ = of_rows.update({dimension.name: dimension.column}) %}{% endfor %}
{% set of_grades = {
    'evaluation': 'split.1', 'grader': 'split.2',
    'reason': telling_grade('source') ~ '.reason', 'grader_revision': telling_grade('source') ~ '.revision',
} %}

{# In the general form, a key that was not asked for is a constant, and splits nothing. #}
{% macro key(name, sql) -%}
    {{ "if(has({by:Array(String)}, '%s'), toString(%s), '')" % (name, sql) if general else sql }} AS by_{{ name }}
{%- endmacro %}

{# The keys that rows are summed by. #}
{% set row_keys = [] %}
{% for name, sql in of_rows.items() if uses('by.' ~ name) %}{% set _ = row_keys.append(key(name, sql)) %}{% endfor %}
{% if uses('by.label') %}
{% set _ = row_keys.append(
    "arrayMap(name -> if(startsWith(name, 'label.'), labels[substring(name, 7)], ''), {by:Array(String)}) AS by_labels") %}
{% endif %}

{% macro key_columns() -%}
    {% for name in of_rows if uses('by.' ~ name) %}by_{{ name }}, {% endfor %}
    {% for name, sql in of_grades.items() if uses('by.' ~ name) %}{{ key(name, sql) }}, {% endfor %}
    {{- 'by_labels' if uses('by.label') else '[] AS by_labels' }}
{%- endmacro %}

{# The same, for several groupings in one scan. The query joins each row to each `grouped_by`, a list of keys. #}
{% macro grouped_key_columns() -%}
    grouped_by,
    {% for name in of_rows if uses('by.' ~ name) %}if(has(grouped_by, '{{ name }}'), toString(cell.by_{{ name }}), '') AS by_{{ name }}, {% endfor %}
    {% for name, sql in of_grades.items() if uses('by.' ~ name) %}if(has(grouped_by, '{{ name }}'), {{ sql }}, '') AS by_{{ name }}, {% endfor %}
    {% if uses('by.label') %}
    arrayMap((name, value) -> if(has(grouped_by, name), value, ''), {by:Array(String)}, cell.by_labels)
    {%- else %}[]{% endif %} AS by_labels
{%- endmacro %}

{% macro key_names() -%}
    {% for name in of_rows | list + of_grades | list if uses('by.' ~ name) %}by_{{ name }}, {% endfor %}by_labels
{%- endmacro %}
