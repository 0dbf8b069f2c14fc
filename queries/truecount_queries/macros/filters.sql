{# The filters that every query shares, and the rows or sums that pass them.

   `uses` leaves out the parts that a request makes idle. The general form, with everything left in, gives the same. #}
{% from 'macros/verdicts.sql' import bit, is_from, notes, parsed, reading, scored, standing, verdict_columns %}

{% macro moment(name) -%} parseDateTime64BestEffort({{ '{%s:String}' % name }}, 9, 'UTC') {%- endmacro %}

{# An empty list means no filter. #}
{% macro among(column, name) -%}
    {% set values = '{%s:Array(String)}' % name %}
    {% if general %}(empty({{ values }}) OR has({{ values }}, {{ column }}))
    {%- elif uses(name) %}{{ column }} IN {{ values }}
    {%- else %}true{% endif %}
{%- endmacro %}

{% macro conditions(any_layer=false) -%}
    {# Sums by month are stored, and can serve a period of whole months. #}
    {% for name, comparison in [('from', '>='), ('to', '<')] if uses(name) %}
        AND {{ 'month %s toDate(%s)' % (comparison, moment(name)) if uses('whole_months') and not general else 'time %s %s' % (comparison, moment(name)) }}
    {% endfor %}
    {% for dimension in dimensions if uses(dimension.name) and not (any_layer and dimension.name == 'layer') %}
        AND {{ among(dimension.column, dimension.name) }}
    {% endfor %}
    {% if general %}
        AND arrayAll((name, values) -> has(values, labels[name]), {label_keys:Array(String)}, {label_values:Array(Array(String))})
    {% else %}
    {% for number in range(1, 1 + label_count | int) %}
        AND has({label_values:Array(Array(String))}[{{ number }}], labels[{label_keys:Array(String)}[{{ number }}]])
    {% endfor %}
    {% endif %}
{%- endmacro %}

{% set by_reason = uses('reason', 'by.reason') %}
{% set by_telling_grade = by_reason or uses('grader_revision', 'by.grader_revision') %}

{# Adds `chosen`, the readings that the filters select, and `standing`, and forms the verdicts from those.
   `split` repeats a row for each evaluation or grader. #}
{% macro regraded(grades, split=false) -%}
{% set split = split and uses('by.evaluation', 'by.grader') %}
{% set anew = split or uses('evaluation', 'grader') %}
{% if grades or anew or by_telling_grade %}
(
    WITH
        {% if by_reason %}
        {{ parsed('readings') }} AS read,
        CAST(arrayMap((m, reason) -> tupleConcat(m, tuple(reason)), read, arrayResize(reasons, length(read))),
            'Array(Tuple({{ reading }}, reason String))') AS all_readings,
        {% else %}
        {{ parsed('readings') }} AS all_readings,
        {% endif %}
        arrayFilter(m -> m.place = 'payee' OR ({{ among('m.evaluation', 'evaluation') }} AND {{ among('m.grader', 'grader') }}
            {{- ' AND ' ~ split_of('m') ~ ' = split' if split }}), all_readings) AS chosen,
        {{ scored('chosen') }} AS scored,
        {{ standing('scored') }} AS standing
    SELECT
        {% if anew %}
        * EXCEPT (graded_by, failed_by, step_for, has_steps_for, notes),
        {{ verdict_columns('chosen', 'standing') }},
        arrayStringConcat({{ notes('chosen') }}, ' ') AS notes,
        {% else %}
        *,
        {% endif %}
        chosen, standing{{ ', split' if split else ", ('', '') AS split" if general else '' }}
    FROM ({{ caller(true) }}) AS unfiltered
    {% if split %}
    LEFT ARRAY JOIN if(hasAny({by:Array(String)}, ['evaluation', 'grader']),
        arrayDistinct(arrayMap(m -> {{ split_of('m') }}, all_readings)), [('', '')]) AS split
    {% endif %}
)
{%- else %}
({{ caller(false) }})
{%- endif %}
{%- endmacro %}

{# Sums of the rows that are graded alike and have the same `keys`. This is an answer's one scan. #}
{% macro cells(kinds, measures, keys=[], grades=false, split=false, any_layer=false, only='', rows='counted_v1') -%}
{% call(with_readings) regraded(grades, split) %}

    SELECT
        kind, graded_by, failed_by, step_for, has_steps_for, notes, hint, crashed{{ ', readings' if with_readings }}{{ ', reasons' if by_reason }},
        {% for key in keys + ([among('layer', 'layer') ~ ' AS in_layer'] if any_layer else []) %}
        {{ key }},
        {% endfor %}
        sum(n) AS n{% for name in measures.split() | unique %}, sum({{ name }}) AS {{ name }}{% endfor %}

    FROM {{ rows }}
    WHERE kind IN ('{{ kinds.split() | join("', '") }}'){{ ' AND ' ~ only if only }}
{{ conditions(any_layer) }}
    GROUP BY ALL
    HAVING n != 0
{% endcall %}
{%- endmacro %}

{# The decisions one by one, which is slower. #}
{% macro decisions(grades=false) -%}
{% call(_) regraded(grades) %}

    SELECT * FROM current_v1
    WHERE kind = 'decision'
{{ conditions() }}
{% endcall %}
{%- endmacro %}

{% macro split_of(m) -%}
    (if(has({by:Array(String)}, 'evaluation'), {{ m }}.evaluation, ''), if(has({by:Array(String)}, 'grader'), {{ m }}.grader, ''))
{%- endmacro %}

{# Names the bit of a source that is a parameter. #}
{% macro source_bit(name) -%} {{ bit('{%s:String}' % name) }} AS {{ name }}_bit {%- endmacro %}

{# R12: a verdict speaks through its earliest incorrect standing grade, else its earliest. #}
{% macro telling_grade(name) -%}
    arrayLast(m -> {{ is_from('m', '{%s:String}' % name) }}
        AND (m.outcome = 'incorrect' OR NOT bitTest(failed_by, {{ name }}_bit)), standing)
{%- endmacro %}

{% macro verdict_filters(name) -%}
    {% for filter, field in [('reason', 'reason'), ('grader_revision', 'revision')] if uses(filter) %}
 AND {{ among(telling_grade(name) ~ '.' ~ field, filter) }}
    {%- endfor %}
{%- endmacro %}

{# R11: the outermost decisions, or the innermost steps. #}
{% macro at_level(bit) -%}
    {% set innermost = 'bitTest(step_for, %s) AND NOT bitTest(has_steps_for, %s)' % (bit, bit) %}
    {% set outermost = 'NOT bitTest(step_for, %s)' % bit %}
    {% if general %}if({level:String} = 'step', {{ innermost }}, {{ outermost }})
    {%- else %}({{ innermost if uses('steps') else outermost }}){% endif %}
{%- endmacro %}
