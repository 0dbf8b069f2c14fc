{# Stored statements and pending erasures hold these hashes, so their formulas must never change. #}
{% macro call_hash(id) -%} cityHash64({{ id }}) {%- endmacro %}

{% macro label_hash(key, value) -%} cityHash64({{ key }}, {{ value }}) {%- endmacro %}
