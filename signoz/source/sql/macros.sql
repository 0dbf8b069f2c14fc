{# What panels and alerts share. SigNoz fills in each `$name`. #}

{# Its rows are signed, so only sums mean anything, and a group whose `n` sums to 0 does not exist. #}
{% macro totals() %}truecount.totals_v1{% endmacro %}

{% macro period(since='$start_timestamp_ms', until='$end_timestamp_ms') -%}
    toInt64({{ since }}) AS since_ms,
    toInt64({{ until }}) AS until_ms
{%- endmacro %}

{% macro in_period() -%}
    time >= fromUnixTimestamp64Milli(since_ms, 'UTC') AND time < fromUnixTimestamp64Milli(until_ms, 'UTC')
{%- endmacro %}

{# SigNoz has no macro for a series' step, so the period's length decides: a minute, an hour or a day. #}
{% macro stepped_period() -%}
    multiIf(until_ms - since_ms <= 6 * 3600000, 60, until_ms - since_ms <= 14 * 86400000, 3600, 86400) AS step,
    {{ period() }}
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
    kind = 'decision' AND has(graded_by, {{ source }}) AND NOT has(step_for, {{ source }})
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
    if(decisions > unpriced_decisions, toFloat64(sumIf(cost_usd, counted)), nan) AS spend,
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
