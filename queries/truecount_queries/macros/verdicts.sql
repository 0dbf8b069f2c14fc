{# Verdicts (R8) and nesting (R11), from a row's readings. A reading is a mark of rules/rows.py with its source
   and outcome worked out. The last stage uses these on all of them, and a filter on those that it selects.

   A lambda copies each array that it mentions once for every element, so none here mentions one. #}

{% set reading = 'place String, source String, basis String, evaluation String, grader String, revision String, outcome String, turn UInt32' %}

{# A source's bit in a set of them. #}
{% macro bit(source) -%} indexOf({{ sources }}, {{ source }}) {%- endmacro %}

{% macro names(set) -%} arrayMap(place -> {{ sources }}[place], bitPositionsToArray({{ set }})) {%- endmacro %}

{% macro parsed(readings) -%} JSONExtract({{ readings }}, 'Array(Tuple({{ reading }}))') {%- endmacro %}

{% macro is_scored(m) -%} {{ m }}.outcome IN ('correct', 'incorrect') {%- endmacro %}

{% macro is_from(m, source) -%}
    ({{ m }}.source = {{ source }} OR ({{ source }} = 'provable' AND {{ m }}.source IN ('math', 'reality')))
{%- endmacro %}

{# What a grade competes for: its source and evaluation, and for an opinion its grader too. #}
{% macro slot(m) -%}
    ({{ m }}.source, {{ m }}.evaluation, if({{ m }}.source IN ('ai_judge', 'human'), {{ m }}.grader, ''))
{%- endmacro %}

{# The scored grades, latest first. On a tie the incorrect one counts as the later, so that it stands. #}
{% macro scored(readings) -%}
    arrayFilter(m -> {{ is_scored('m') }},
        arrayReverseSort((m, nth) -> (m.turn * 2 + (m.outcome = 'incorrect')) * 0x100000000 + nth, {{ readings }}, arrayEnumerate({{ readings }})))
{%- endmacro %}

{% macro standing(scored) -%}
    arrayFilter((_, nth) -> nth = 1, {{ scored }}, arrayEnumerateUniq(arrayMap(m -> {{ slot('m') }}, {{ scored }})))
{%- endmacro %}

{# The sources of the readings that meet a condition. `provable` goes with `math` and with `reality`. #}
{% macro set_of(readings, condition) -%}
    toUInt8(arrayReduce('groupBitOr', arrayMap(m -> ({{ condition }})
        * transform(m.source, ['math', 'reality', 'ai_judge', 'human', 'unknown'], [10, 12, 16, 32, 64], 0), {{ readings }})))
{%- endmacro %}

{# What an answer has to warn of, as SOURCE:NOTE for each grade. #}
{% macro notes(readings) -%}
    arraySort(arrayFilter(its -> NOT endsWith(its, ':'), arrayMap(m -> m.source || ':' || multiIf(
        m.place != 'own', '', m.outcome = 'void', 'void', kind = 'unmatched', 'unmatched',
        NOT {{ is_scored('m') }}, m.outcome, m.basis = 'stated', '', m.basis), {{ readings }})))
{%- endmacro %}

{% macro verdict_columns(readings, standing) -%}
    {{ set_of(readings, "m.place = 'held' OR " ~ is_scored('m')) }} AS graded_by,
    {{ set_of(standing, "m.outcome = 'incorrect'") }} AS failed_by,
    {{ set_of(readings, "m.place = 'above'") }} AS step_for,
    {{ set_of(readings, "m.place = 'below'") }} AS has_steps_for
{%- endmacro %}
