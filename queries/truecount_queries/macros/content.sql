{# Tells content from the rest, as rules/inputs/content.py defines it. A map's `kind` is its column's: string, number or bool. #}

{% macro listed(names) -%} ('{{ names | join("', '") }}') {%- endmacro %}

{% macro _fits(text, pattern, bytes) -%}
    (length({{ text }}) <= {{ bytes }} AND match(left({{ text }}, {{ bytes }}), $re${{ pattern }}$re$))
{%- endmacro %}

{% macro is_plain(value) -%}
    ({{ _fits(value, content.PLAIN_VALUE, content.MAX_VALUE_BYTES) }} AND NOT match({{ value }}, $re${{ content.CARD_NUMBER }}$re$))
{%- endmacro %}

{% macro is_plain_name(name) -%} {{ _fits(name, content.PLAIN_NAME, content.MAX_NAME_BYTES) }} {%- endmacro %}

{# Whether a reader may see the attribute with this `name` and `value`. As a dictionary, the names are each matched once. #}
{% macro is_readable(kind='string') -%}
    {% set name = 'toLowCardinality(name)' %}
    {% set words = "lower(replaceAll(replaceRegexpAll(%s, '([a-z])([A-Z])', '\\\\1_\\\\2'), '-', '_'))" % name %}
    ({{ name }} IN {{ listed(content.SHOWN) }} OR startsWith({{ name }}, '{{ dialects.LABEL_PREFIX }}')
        OR {{ _fits(name, content.PLAIN_KEY, content.MAX_KEY_BYTES) }}
        AND (NOT match({{ words }}, $re${{ content.NAMES }}$re$) OR match({{ name }}, $re${{ content.MEASURES }}$re$))
        {%- if kind == 'string' %} AND {{ is_plain('value') }}{% endif %})
{%- endmacro %}

{% macro readable(map) -%}
    mapFilter((name, value) -> {{ is_readable() }}, {{ map }})
{%- endmacro %}

{% macro as_text(map) -%} CAST({{ map }}, 'Map(String, String)') {%- endmacro %}

{% macro content_of(map) -%}
    {{ as_text('mapFilter((name, value) -> NOT %s, %s)' % (is_readable(), map)) }}
{%- endmacro %}

{# For each of a row's attributes, its texts first, whether it is readable. The engine plans every copy of the
   test anew at each insert, so the three maps share this one, as `readable`. #}
{% macro readable_flags() -%}
    arrayMap((name, value) -> {{ is_readable() }},
        arrayConcat(mapKeys(attributes_string), mapKeys(attributes_number), mapKeys(attributes_bool)),
        arrayResize(mapValues(attributes_string), length(attributes_string) + length(attributes_number) + length(attributes_bool)))
{%- endmacro %}

{% macro flagged(row, kind, condition='is_readable') -%}
    {% set type = {'string': 'String', 'number': 'Float64', 'bool': 'Bool'}[kind] %}
    {% set map = row ~ '.attributes_' ~ kind %}
    {% set before = {'string': [], 'number': ['string'], 'bool': ['string', 'number']}[kind] %}
    CAST(arrayFilter((_, is_readable) -> {{ condition }}, CAST({{ map }}, 'Array(Tuple(String, {{ type }}))'),
        arraySlice(readable, 1{% for its in before %} + length({{ row }}.attributes_{{ its }}){% endfor %}, length({{ map }}))),
        'Map(String, {{ type }})')
{%- endmacro %}

{# The content among them, as text whatever its type was. #}
{% macro content_attributes(row) -%}
    mapConcat({% for kind in ['string', 'number', 'bool'] %}{{ as_text(flagged(row, kind, 'NOT is_readable')) }}{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}

{% macro attributes_of(event) -%} JSONExtract({{ event }}, 'attributeMap', 'Map(String, String)') {%- endmacro %}

{# A grade event that names its span's evaluation takes from the span whatever it does not state itself. #}
{% macro with_inherited(of_span, of_event) -%}
    {% set evaluation = attribute_names('evaluation') | first %}
    if(trimBoth({{ of_span }}['{{ evaluation }}']) = trimBoth({{ of_event }}['{{ evaluation }}']),
        mapUpdate({{ of_span }}, {{ of_event }}), {{ of_event }})
{%- endmacro %}

{# The parts of a row that have no content column to move to. They are hidden by the views, and go at expiry. #}
{% macro plain_name(name) -%} if({{ is_plain_name(name) }}, {{ name }}, '<*>') {%- endmacro %}

{% macro plain_state(state) -%} if({{ is_plain("translate(%s, '=,;', '---')" % state) }}, {{ state }}, '') {%- endmacro %}

{% macro plain_links(links) -%}
    if({{ links }} = '', '', toJSONString(arrayMap(
        link -> mapFilter((name, value) -> name IN ('traceId', 'spanId', 'refType') AND {{ is_plain_name('value') }}, link),
        JSONExtract({{ links }}, 'Array(Map(String, String))'))))
{%- endmacro %}
