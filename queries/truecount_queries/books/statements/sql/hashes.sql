{# Stored statements hold these hashes, so their formulas must never change. #}
{% macro call_hash(id) -%} cityHash64({{ id }}) {%- endmacro %}

{# Not by its id, which for a log record depends on the configuration. #}
{% macro grade_hash(time, label) -%} cityHash64({{ time }}, toString({{ label }})) {%- endmacro %}

{% macro label_hash(key, value) -%} cityHash64({{ key }}, {{ value }}) {%- endmacro %}
