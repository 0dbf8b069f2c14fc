{# Sums over cases, from rows that each hold one case's `size` decisions, of which `passed` are correct.
   A row with no `case_id` holds decisions that are each a case of their own. #}
{% macro by_case(alone, together) -%} sum(if(case_id = '', {{ alone }}, {{ together }})) {%- endmacro %}

{% macro clusters() -%}
    {{ by_case('size', 1) }} AS cases,
    sum(size) AS decisions,
    sum(passed) AS correct,
    {{ by_case('size', 'size * size') }} AS size_squares,
    {{ by_case('passed', 'passed * passed') }} AS correct_squares,
    {{ by_case('passed', 'size * passed') }} AS products,
    sum(cased) AS decisions_with_case
{%- endmacro %}

{# Cases may be as many as decisions, so their groups spill to disk rather than outgrow memory. #}
{% macro spilling() -%}
    SETTINGS max_bytes_before_external_group_by = 300000000, max_bytes_ratio_before_external_group_by = 0
{%- endmacro %}
