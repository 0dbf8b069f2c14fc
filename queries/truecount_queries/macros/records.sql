{# A record is what the rules need of a raw row: no prompt or answer, and every value as text. #}

{% macro known(map) -%}
    mapFilter((name, _) -> name IN {attributes:Array(String)} OR startsWith(name, '{{ dialects.LABEL_PREFIX }}'),
        CAST({{ map }}, 'Map(String, ' || toTypeName(mapValues({{ map }})[1]) || ')'))
{%- endmacro %}

{% macro tidy(map) -%}
    mapSort(mapFilter((_, value) -> value != '',
        mapApply((name, value) -> (name, trimBoth(leftUTF8(toValidUTF8(value), 4096))), {{ map }})))
{%- endmacro %}

{% macro attributes() -%}
    {% set all %}
    mapConcat(
        {{ known('attributes_string') }},
        {{ known('content') }},
        mapApply((name, value) -> (name, toString(value)), {{ known('attributes_number') }}),
        mapApply((name, value) -> (name, toString(value)), {{ known('attributes_bool') }}),
        map({% for name, within in dialects.DUG_OUT.items() %}
            {% set text = "(attributes_string['%s'] || content['%s'])" % (within.attribute, within.attribute) %}
            '{{ name }}', {{ within.sql.replace('{}', text) }}{{ ',' if not loop.last }}
        {% endfor %})
    )
    {% endset %}
    {{ tidy(all) }}
{%- endmacro %}

{# Later times are absurd, and would overflow. They count on the first day of 2100. #}
{% macro clamped(time) -%} toInt64(least({{ time }}, 4102444800000000000)) {%- endmacro %}
