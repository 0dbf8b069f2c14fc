{# What an answer's warnings are read from: sums over all that its filters select, before its source, layer and level narrow it. #}
{% set kinds = 'decision unmatched spend grader_spend notice' %}
{% set measures = 'held_calls calls failed_calls crashed_runs spend_usd' %}

{% macro for_warnings() -%}
    sumMap([concatWithSeparator(',', kind, toUInt8(in_layer), graded_by, step_for, notes, hint)],
        [n], [held_calls], [calls + failed_calls], [crashed_runs], [toFloat64(spend_usd) * crashed]) AS for_warnings
{%- endmacro %}
