{# Sums over cases, from rows that each hold one case's `size` decisions, of which `passed` are correct.
   A row with no case holds decisions that are each a case of their own. #}
{% macro by_case(alone, together) -%} sum(if(its_case = '', {{ alone }}, {{ together }})) {%- endmacro %}

{# What an interval takes for one draw. Pairs and trials go by real cases alone. #}
{% set unit = "multiIf(case_id != '', 'case ' || case_id, conversation != '', 'conversation ' || conversation, '')" %}

{% macro clusters() -%}
    {{ by_case('size', 1) }} AS cases,
    sum(size) AS decisions,
    sum(passed) AS correct,
    {{ by_case('size', 'size * size') }} AS size_squares,
    {{ by_case('passed', 'passed * passed') }} AS correct_squares,
    {{ by_case('passed', 'size * passed') }} AS products
{%- endmacro %}
