{% from 'macros/causes.sql' import cause_of %}
{% from 'macros/content.sql' import attributes_of %}
{% from 'macros/records.sql' import is_feedback %}
{% set explanation = attribute_names('explanation') | first %}

{% macro due() -%} expired = {after:String} AND received < toDateTime({cutoff:Int64}) {%- endmacro %}

{% set is_common = "name IN ('%s')" % content.COMMON | join("', '") %}

{# Whether this `name` is a common one, and the row has one of those that it is read beside. #}
{% macro is_read_beside() -%}
    hasAny({{ content.COMMON.values() | list }}[indexOf({{ content.COMMON | list }}, name)],
        CAST(arrayConcat(mapKeys(attributes_string), mapKeys(attributes_number), mapKeys(content)), 'Array(String)'))
{%- endmacro %}

{# Whether the rules read the attribute with this `name`, or `[attributes]` maps it. `common` tells that of a common name. #}
{% macro is_needed(common=is_common) -%}
    (name IN {attributes:Array(String)} OR startsWith(name, '{{ dialects.LABEL_PREFIX }}') OR {{ is_feedback('name') }} OR {{ common }})
{%- endmacro %}

{% macro needed(map, common=is_common) -%} mapFilter((name, _) -> {{ is_needed(common) }}, {{ map }}) {%- endmacro %}

{% macro _stated(attributes, field) -%}
    arrayFirst(text -> text != '', [{% for name in attribute_names(field) %}lower(trimBoth({{ attributes }}['{{ name }}'])){{ ', ' if not loop.last }}{% endfor %}])
{%- endmacro %}

{# Whether a grade's explanation gives its cause: it states no reason, and is no opinion, whose explanation is prose.
   `opinions` are the evaluations that `[sources]` maps to one. #}
{% macro is_explained(attributes) -%}
    {% set evaluation = "trimBoth(%s['%s'])" % (attributes, attribute_names('evaluation') | first) %}
    ({{ evaluation }} != '' AND {{ _stated(attributes, 'reason') }} = ''
        AND ({{ _stated(attributes, 'source') }} IN ('math', 'reality')
            OR {{ _stated(attributes, 'source') }} NOT IN ('ai_judge', 'human')
            AND {{ _stated(attributes, 'evaluator_type') }} NOT IN ('llm_judge', 'llm', 'human')
            AND NOT has({opinions:Array(String)}, {{ evaluation }})))
{%- endmacro %}

{# What takes the place of the explanation among some attributes: a map with its cause, or an empty one. #}
{% macro cause_among(attributes) -%}
    arrayMap(grade -> mapFilter((_, value) -> value != '', map('{{ explanation }}',
        {{ cause_of("if(%s, grade['%s'], '')" % (is_explained('grade'), explanation)) }})), [{{ attributes }}])[1]
{%- endmacro %}

{# A span's grade events, each with `kept` in place of its attributes. In `kept`, those are `attributes`. #}
{% macro events_with(kept) -%}
    arrayMap((event, attributes) -> concat(
        '{"timeUnixNano":', toString(JSONExtractUInt(event, 'timeUnixNano')), ',"attributeMap":', toJSONString({{ kept }}), '}'),
        events, arrayMap(event -> {{ attributes_of('event') }}, events))
{%- endmacro %}
