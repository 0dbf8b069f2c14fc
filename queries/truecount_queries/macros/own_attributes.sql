{# The values of `[attributes]`, at the places that rules/inputs/own_attributes.py lists. Each macro takes some maps of text. #}

{# Langfuse and MLflow write every value as JSON, so their text is in quotes. #}
{% macro _unquoted(text) -%}
    if(startsWith({{ text }}, '"') AND isValidJSON({{ text }}), JSONExtractString({{ text }}), {{ text }})
{%- endmacro %}

{# An object or a list inside JSON is no value: it may hold anything, and what is mapped is no longer content. #}
{% macro _at_place() -%}
    arrayMap(found -> if(length(place) > 1 AND (left(found, 1) IN ('{', '[') OR found = 'null'), '', found),
        [arrayFold((outer, step) -> JSONExtractRaw({{ _unquoted('outer') }}, step), arrayPopFront(place), carried[place[1]])])[1]
{%- endmacro %}

{# A lambda copies what it mentions for every element, so the maps are cut down first. #}
{% macro _as_written(maps, places) -%}
    arrayMap(carried -> CAST(arrayFilter(pair -> pair.2 != '', arrayMap(
        own -> (own.1, arrayFirst(written -> written != '', arrayMap(place -> {{ _at_place() }}, {{ places }}))),
        {own_places:Array(Tuple(String, Array(Array(String))))})), 'Map(String, String)'),
        [CAST(arrayConcat({% for map in maps %}
            CAST(mapFilter((name, _) -> name IN {own_carriers:Array(String)}, {{ map }}), 'Array(Tuple(String, String))'){{ ',' if not loop.last }}
        {% endfor %}), 'Map(String, String)')])[1]
{%- endmacro %}

{% macro own_values() -%}
    mapApply((name, value) -> (name, {{ _unquoted('value') }}), {{ _as_written(varargs, 'own.2') }})
{%- endmacro %}

{# Those that lie inside JSON. Expiry stores them under their whole names, where they are then found first. #}
{% macro own_values_inside() -%} {{ _as_written(varargs, 'arrayPopFront(own.2)') }} {%- endmacro %}
