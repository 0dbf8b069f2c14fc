{% from 'macros/records.sql' import log_name, log_record %}
{% set listed = '(SELECT id FROM forgotten WHERE erasure = {erasure:String})' %}
{# What is sent again afterwards is new, so a step that is repeated, however late, must leave it alone. #}
{% set touched = "received <= toDateTime({asked:UInt32}) AND trace_id IN (SELECT if(trace LIKE 'L%', '', trace) FROM forgotten WHERE erasure = {erasure:String})" %}

{% macro is_erased(signal) -%}
    {% set name = log_name(log_record()) %}
    {{ touched }} AND (trace_id IN {{ listed }} OR trace_id || span_id IN {{ listed }}
    {% if signal == 'logs' %}
        OR if(trace_id = '', {{ name }}, trace_id) || {{ name }} IN {{ listed }}
    {% endif %}
    )
{%- endmacro %}
