{% from 'macros/filters.sql' import conditions, regraded with context %}

{# The signed rows of the decisions that the filters select, with no sums taken. #}
{% macro signed_decisions(only='true') -%}
{% call(_) regraded(false) %}

    SELECT * FROM counted_v1
    WHERE kind = 'decision' AND {{ only }}
{{ conditions() }}
{% endcall %}
{%- endmacro %}
