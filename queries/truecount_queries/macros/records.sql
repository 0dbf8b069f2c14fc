{# What the rules need of a raw row: no prompt or answer, and every value as text. #}
{% from 'macros/causes.sql' import cause_of %}
{% from 'macros/own_attributes.sql' import own_values %}

{% macro is_feedback(name) -%} match({{ name }}, $re${{ dialects.FEEDBACK }}$re$) {%- endmacro %}

{% macro is_named_after_tool() -%}
    ({% for name, value in dialects.NAMED_AFTER_TOOL.items() %}attributes_string['{{ name }}'] = '{{ value }}'{{ ' OR ' if not loop.last }}{% endfor %})
{%- endmacro %}

{% macro is_read() -%}
    name IN {attributes:Array(String)} OR startsWith(name, '{{ dialects.LABEL_PREFIX }}') OR {{ is_feedback('name') }}
{%- endmacro %}

{% macro _named(map) -%}
    mapFilter((name, _) -> {{ is_read() }},
        CAST({{ map }}, 'Map(String, ' || toTypeName(mapValues({{ map }})[1]) || ')'))
{%- endmacro %}

{# What is read of a map of text. Without `own`, the search for a team's own attributes is left out, to save time. #}
{% macro known(map, own=true) -%}
    {{ 'mapUpdate(%s, %s)' % (_named(map), own_values(map)) if own else _named(map) }}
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

{% macro looks_like_usage(name) -%}
    (match({{ name }}, $re${{ dialects.UNREAD }}$re$) AND NOT match({{ name }}, $re${{ dialects.NOT_USAGE }}$re$))
{%- endmacro %}

{# The names of usage or scores in some events that are no grades, where none is read. Few are worth parsing. #}
{% macro unread_in(events) -%}
    arrayFlatten(arrayMap(
        event -> mapKeys(mapFilter(
            (name, value) -> {{ is_a_number_or_object('value') }} AND ({{ looks_like_usage('name') }}
                OR name IN ('{{ carriers('input_tokens', 'output_tokens', 'usage_object', 'stated_cost', 'reported_cost', 'added_cost') | join("', '") }}')),
            JSONExtract(event, 'attributeMap', 'Map(String, String)'))),
        arrayFilter(event -> match(event, '(?i)(token|usage|cost|score|rating)[\\w.-]{0,40}":'), {{ events }})))
{%- endmacro %}

{# The names that look like usage or a score, and are not read. Expiry stores the list, since some of them go. #}
{% macro unread(is_span=false) -%}
    {% set carriers = dialects.DUG_OUT.values() | map(attribute='attribute') | unique | join("', '") %}
    if(content['{{ attribute_names('unread') | first }}'] != '', '', arrayStringConcat(arraySlice(arraySort(arrayDistinct(arrayConcat(arrayFilter(
        name -> {{ looks_like_usage('toLowCardinality(name)') }} AND name NOT IN {attributes:Array(String)} AND name NOT IN ('{{ carriers }}'),
        CAST(arrayConcat(mapKeys(mapFilter((_, value) -> value > 0, attributes_number)),
            mapKeys(mapFilter((_, value) -> {{ is_a_number_or_object('value') }}, mapConcat(attributes_string, content)))), 'Array(String)'))
        {%- if is_span %}, {{ unread_in('content_events') }}{% endif %}))), 1, 8), ','))
{%- endmacro %}

{% macro is_a_number_or_object(text) -%} (startsWith({{ text }}, '{') OR toFloat64OrZero(left({{ text }}, 20)) > 0) {%- endmacro %}

{% macro attributes(span_name='', own=true) -%}
    {% set all %}
    mapConcat(
        {{ _named('attributes_string') }},
        {{ _named('content') }},
        mapApply((name, value) -> (name, toString(value)), {{ _named('attributes_number') }}),
        mapApply((name, value) -> (name, toString(value)), {{ _named('attributes_bool') }}),
        {{ dug_out("(attributes_string['{0}'] || content['{0}'])") }},
        map('{{ attribute_names('unread') | first }}', {{ unread(span_name != '') }}
            {%- if span_name %}, '{{ dialects.SPAN_NAME }}', if({{ is_named_after_tool() }}, {{ span_name }}, ''){% endif %})
    )
    {% endset %}
    {{ tidy('mapUpdate(%s, %s)' % (all, own_values('attributes_string', 'content')) if own else all) }}
{%- endmacro %}

{# Later times are absurd, and would overflow. They count on the first day of 2100. #}
{% macro clamped(time) -%} toInt64(least({{ time }}, 4102444800000000000)) {%- endmacro %}

{% set happened = clamped('if(timestamp = 0, observed_timestamp, timestamp)') %}

{# R1: a log record is named by its value, so identical ones are one. Erasures store these names.
   The explanation is left out, since it expires. #}
{% macro log_name(stated=attributes(), kept="name != '%s'" % attribute_names('explanation') | first, own=true) -%}
    'L' || substring(hex(sipHash128(toJSONString(CAST((
        true, trace_id, if(trace_id = '', '', span_id), {{ happened }}, {{ happened }},
        mapSort(mapFilter((name, _) -> {{ kept }}, {{ stated }})),
        mapSort(mapFilter((name, _) -> {{ kept }}, {{ tidy(known('resources_string', own)) }}))
    ), 'Tuple(is_log Bool, trace_id String, span_id String, start Int64, end Int64,
        attributes Map(String, String), resource Map(String, String))')))), 1, 24)
{%- endmacro %}

{% macro is_grade() -%}
    {% for map in ['attributes_string', 'attributes_number', 'content'] %}
    {{ '(' if loop.first else 'OR ' }}mapContains({{ map }}, 'gen_ai.evaluation.name'){{ ')' if loop.last }}
    {% endfor %}
{%- endmacro %}

{# Whether a log record may be a grade or tell of a call. #}
{% macro may_count(maps=['attributes_string', 'attributes_number', 'content']) -%}
    arrayExists(name -> name IN ('{{ carriers('evaluation', 'input_tokens', 'usage_object', 'unread') | join("', '") }}')
        OR {{ looks_like_usage('toLowCardinality(name)') }},
        CAST(arrayConcat({% for map in maps %}mapKeys({{ map }}){{ ', ' if not loop.last }}{% endfor %}), 'Array(String)'))
{%- endmacro %}
