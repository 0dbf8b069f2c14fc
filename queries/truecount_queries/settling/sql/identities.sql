{% from 'macros/rows.sql' import replace, rows, touched with context %}
{% set ids = touched('mention') ~ " AND startsWith(key, 'c')" %}
{% macro disagree(witness) -%}
    {% set is = "r.witness = '%s'" % witness %}
    (ifNull(minIf(r.input_tokens, {{ is }}) != maxIf(r.input_tokens, {{ is }}), 0)
        OR ifNull(minIf(r.output_tokens, {{ is }}) != maxIf(r.output_tokens, {{ is }}), 0))
    AND maxIf(r.start, {{ is }}) > minIf(r.end, {{ is }})
    AND minIf(r.place, {{ is }}) != maxIf(r.place, {{ is }})
{%- endmacro %}
-- R4: an id is shared when its calls, or failing those its grades at different spans, state different
-- token counts and do not all overlap in time. An id that is called and not shared needs no row.
{% call replace('identity', ids) %}
    SELECT
        key,
        countIf(r.witness = 'call') > 0 AS called,
        if(called, {{ disagree('call') }}, {{ disagree('grade') }}) AS shared
    FROM {{ rows('mention', ids) }}
    GROUP BY key
    HAVING shared OR NOT called
{% endcall %}
