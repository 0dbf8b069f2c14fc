{# Reading and writing working rows within a round. #}
{% from 'macros/shapes.sql' import shape, shapes %}

{# The keys that this round has written, in any of these kinds. #}
{% macro touched() -%}
    SELECT key FROM {{ work }} WHERE kind IN ('{{ varargs | join("', '") }}')
{%- endmacro %}

{# The JSON bodies under some keys: with this round's changes, or as the last round left them. #}
{% macro bodies(kinds, keys, as_of='now') -%}
    SELECT kind, key, sub, argMax(if(gone, '', body), version) AS json
    FROM (
        SELECT kind, key, sub, body, gone, version FROM {{ settled }}
        PREWHERE kind IN {{ kinds }} AND grain = '' AND time = toDateTime64(0, 9) AND key IN ({{ keys }})
        {% if as_of == 'now' %}
        UNION ALL
        SELECT kind, key, sub, body, gone, toUInt64(0x7FFFFFFFFFFFFFFF - gone) FROM {{ work }}
        WHERE kind IN {{ kinds }} AND key IN ({{ keys }})
        {% endif %}
    )
    GROUP BY kind, key, sub
    HAVING json != ''
{%- endmacro %}

{# The same for one kind, with its body (or some fields of it) read into the tuple `r`. #}
{% macro rows(kind, keys, fields='') -%}
    (SELECT key, sub, JSONExtract(json, {{ shape(kind, fields.split()) }}) AS r
     FROM ({{ bodies("('" ~ kind ~ "')", keys) }}))
{%- endmacro %}

{# Each call under these keys with each episode that holds it. #}
{% macro members(keys) -%}
    (SELECT DISTINCT key, substringIndex(sub, '@', 1) AS episode FROM ({{ bodies("('member')", keys) }}))
{%- endmacro %}

{# Makes the enclosed query's rows the only ones of their kind under some keys. Only what differs
   is written, so that later stages see nothing but real changes. #}
{% macro replace(kind, keys) -%}
INSERT INTO {{ work }} (kind, key, body, gone)
SELECT '{{ kind }}', key, json, sum(sign) < 0
FROM (
    SELECT key, toJSONString(CAST(({{ shapes[kind] | join(', ') }}), {{ shape(kind) }})) AS json, 1 AS sign
    FROM ({{ caller() }})
    UNION ALL
    SELECT key, json, -1 FROM ({{ bodies("('" ~ kind ~ "')", keys, 'before') }})
)
GROUP BY key, json
HAVING sum(sign) != 0
{%- endmacro %}
