{# What panels and alerts share. SigNoz fills in each `$name`. #}

{% macro facts() %}truecount.tallies_v1{% endmacro %}

{# The period, and the whole hours and days in it. A series passes its step, and no coarser rollup is read. #}
{% macro period(since='$start_timestamp_ms', until='$end_timestamp_ms', step=none) -%}
    toInt64({{ since }}) AS since_ms,
    toInt64({{ until }}) AS until_ms,
    fromUnixTimestamp64Milli(since_ms, 'UTC') AS period_from,
    fromUnixTimestamp64Milli(until_ms, 'UTC') AS period_to
    {%- for name, seconds in [('hours', 3600), ('days', 86400)] %},
    toDateTime(ceil(since_ms / {{ seconds }}000) * {{ seconds }}, 'UTC') AS {{ name }}_from,
    {% set whole = 'toDateTime(floor(until_ms / %d000) * %d, \'UTC\')' % (seconds, seconds) %}
    {{ 'if(%s < %d, %s_from, %s)' % (step, seconds, name, whole) if step else whole }} AS {{ name }}_to
    {%- endfor %}
{%- endmacro %}

{# Whole days and hours come from their rollups, and the period's cut edges from single rows. #}
{% macro in_period() -%}
    ((grain = 'day' AND time >= days_from AND time < days_to)
        OR (grain = 'hour' AND time >= hours_from AND time < hours_to AND (time < days_from OR time >= days_to))
        OR (grain = 'row' AND time >= period_from AND time < period_to AND (time < hours_from OR time >= hours_to)))
{%- endmacro %}

{# SigNoz has no macro for a series' step, so the period's length decides: a minute, an hour or a day. #}
{% macro stepped_period() -%}
    multiIf(until_ms - since_ms <= 6 * 3600000, 60, until_ms - since_ms <= 14 * 86400000, 3600, 86400) AS step,
    {{ period(step='step') }}
{%- endmacro %}

{% macro bucket() -%}
    toDateTime(intDiv(toUnixTimestamp(time), step) * step, 'UTC')
{%- endmacro %}

{% macro named(column) -%}
    if({{ column }} = '', '{{ unstated }}', toString({{ column }}))
{%- endmacro %}

{% macro chosen() -%}
    layer = 'online'
    {%- for name in filters %}

    AND ('{{ everything }}' IN ${{ name }} OR {{ named(name) }} IN ${{ name }})
    {%- endfor %}
{%- endmacro %}

{# The outermost decisions that a source has graded (R11). #}
{% macro graded(source) -%}
    fact = 'decision' AND has(graded_by, {{ source }}) AND NOT has(step_for, {{ source }})
{%- endmacro %}

{# R10. SigNoz shows NULL as 0, so an unknown is NaN. An address can set a variable to anything, an opinion too. #}
{% macro figures(source) -%}
    {{ source }} IN ('math', 'reality', 'provable') AND {{ graded(source) }} AS counted,
    counted AND NOT has(failed_by, {{ source }}) AS is_correct,
    sumIf(n, counted) AS decisions,
    sumIf(n, is_correct) AS correct,
    sumIf(unpriced, counted) AS unpriced_decisions,
    sumIf(n - unpriced, is_correct) AS priced_correct,
    if(decisions > 0, correct / decisions, nan) AS correct_rate,
    if(decisions > unpriced_decisions, toFloat64(sumIf(spend_usd, counted)), nan) AS spend,
    if(priced_correct > 0, spend / priced_correct, nan) AS cost_per_correct
{%- endmacro %}

{# Four significant digits. SigNoz prints an alert's value, and a text, as they come. #}
{% macro rounded(number) -%}
    round({{ number }}, if({{ number }} > 0, toInt32(3 - floor(log10(greatest({{ number }}, 1e-15)))), 0))
{%- endmacro %}

{# A table prints NaN as it stands, so a figure that may be unknown is text. SigNoz still sorts it as a number. #}
{% macro in_words(number, otherwise="'unknown'") -%}
    if(isFinite({{ number }}), toString({{ rounded('ifNotFinite(%s, 0.)' % number) }}), {{ otherwise }})
{%- endmacro %}

{% macro cost_per_correct_in_words() -%}
    {{ in_words('cost_per_correct', "if(correct = 0, 'none correct', 'unknown')") }}
{%- endmacro %}

{# The longer of two waits: a batch's to be counted, and the puller's for its next success. #}
{% macro seconds_behind() -%}
    toFloat64(greatest(
        ifNull(dateDiff('second', waiting_since, now()), 0), ifNull(dateDiff('second', pulled_at, now()), 0), 0))
{%- endmacro %}
