{# A record is what the rules need of a raw row: no prompt or answer, and every value as text. #}

{% macro is_read() -%}
    name IN {attributes:Array(String)} OR startsWith(name, '{{ dialects.LABEL_PREFIX }}')
{%- endmacro %}

{% macro known(map) -%}
    mapFilter((name, _) -> {{ is_read() }},
        CAST({{ map }}, 'Map(String, ' || toTypeName(mapValues({{ map }})[1]) || ')'))
{%- endmacro %}

{% macro tidy(map) -%}
    mapSort(mapFilter((_, value) -> value != '',
        mapApply((name, value) -> (name, trimBoth(leftUTF8(toValidUTF8(value), 4096))), {{ map }})))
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

{% macro log_record() -%}
    {% set happened = clamped('if(timestamp = 0, observed_timestamp, timestamp)') %}
    toJSONString(CAST((
        true, trace_id, if(trace_id = '', '', span_id), {{ happened }}, {{ happened }},
        {{ attributes() }},
        {{ tidy(known('resources_string')) }}
    ), 'Tuple(is_log Bool, trace_id String, span_id String, start Int64, end Int64,
        attributes Map(String, String), resource Map(String, String))'))
{%- endmacro %}

{# R1: a log record is named by its value, so identical ones are one. #}
{% macro log_name(record) -%} 'L' || substring(hex(sipHash128({{ record }})), 1, 24) {%- endmacro %}

{% macro is_grade() -%}
    (mapContains(attributes_string, 'gen_ai.evaluation.name') OR mapContains(attributes_number, 'gen_ai.evaluation.name'))
{%- endmacro %}

{# The raw rows that a round reads: some batches, or all that is left of some traces. #}
{% macro rows_of(source) -%}
    {% if source == 'batches' %}
    (writer, seq) IN {batches:Array(Tuple(String, UInt64))}
    {% else %}
    trace_id IN (SELECT arrayJoin(arrayMap(key -> if(key LIKE 'L%', '', key), splitByChar(' ', {keys:String}))))
        AND (writer, seq) IN (
            SELECT writer, seq FROM inbox WHERE seq <= JSONExtract({cursor:String}, 'Map(String, UInt64)')[writer])
    {% endif %}
{%- endmacro %}
