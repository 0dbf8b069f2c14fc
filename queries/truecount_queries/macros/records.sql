{# What the rules need of a raw row: no prompt or answer, and every value as text. #}
{% from 'macros/causes.sql' import cause_of %}

{% macro is_read() -%}
    name IN {attributes:Array(String)} OR startsWith(name, '{{ dialects.LABEL_PREFIX }}')
{%- endmacro %}

{% macro known(map) -%}
    mapFilter((name, _) -> {{ is_read() }},
        CAST({{ map }}, 'Map(String, ' || toTypeName(mapValues({{ map }})[1]) || ')'))
{%- endmacro %}

{% macro tidy(map) -%}
    mapFilter((_, value) -> value != '',
        mapApply((name, value) -> (name, trimBoth(leftUTF8(toValidUTF8(value), 4096))), {{ map }}))
{%- endmacro %}

{# An explanation is content, so the rules get only its masked cause. #}
{% macro unexplained(map) -%}
    {% set name = attribute_names('explanation') | first %}
    arrayMap(its -> mapUpdate(its, mapFilter((_, value) -> value != '', map('{{ name }}', {{ cause_of("its['%s']" % name) }}))), {{ map }})
{%- endmacro %}

{# The values that lie inside an attribute's text. In `text`, {0} stands for the attribute's name. #}
{% macro dug_out(text) -%}
    map({% for name, within in dialects.DUG_OUT.items() %}
        '{{ name }}', {{ within.sql.replace('{}', text.format(within.attribute)) }}{{ ',' if not loop.last }}
    {% endfor %})
{%- endmacro %}

{% macro attributes() -%}
    {% set all %}
    mapConcat(
        {{ known('attributes_string') }},
        {{ known('content') }},
        mapApply((name, value) -> (name, toString(value)), {{ known('attributes_number') }}),
        mapApply((name, value) -> (name, toString(value)), {{ known('attributes_bool') }}),
        {{ dug_out("(attributes_string['{0}'] || content['{0}'])") }}
    )
    {% endset %}
    {{ tidy(all) }}
{%- endmacro %}

{# Later times are absurd, and would overflow. They count on the first day of 2100. #}
{% macro clamped(time) -%} toInt64(least({{ time }}, 4102444800000000000)) {%- endmacro %}

{% set happened = clamped('if(timestamp = 0, observed_timestamp, timestamp)') %}

{# R1: a log record is named by its value, so identical ones are one. Erasures store these names.
   The explanation is left out, since it expires. #}
{% macro log_name(stated=attributes(), left_out=attribute_names('explanation')) -%}
    'L' || substring(hex(sipHash128(toJSONString(CAST((
        true, trace_id, if(trace_id = '', '', span_id), {{ happened }}, {{ happened }},
        mapSort(mapFilter((name, _) -> name NOT IN ('{{ left_out | join("', '") }}'), {{ stated }})),
        mapSort({{ tidy(known('resources_string')) }})
    ), 'Tuple(is_log Bool, trace_id String, span_id String, start Int64, end Int64,
        attributes Map(String, String), resource Map(String, String))')))), 1, 24)
{%- endmacro %}

{% macro is_grade() -%}
    {% for map in ['attributes_string', 'attributes_number', 'content'] %}
    {{ '(' if loop.first else 'OR ' }}mapContains({{ map }}, 'gen_ai.evaluation.name'){{ ')' if loop.last }}
    {% endfor %}
{%- endmacro %}
