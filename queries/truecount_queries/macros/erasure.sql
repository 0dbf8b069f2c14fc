{% from 'macros/records.sql' import log_name %}
{% set listed = '(SELECT id FROM forgotten WHERE erasure = {erasure:String})' %}
{# What is sent again afterwards is new, so a step that is repeated, however late, must leave it alone. #}
{% set touched = "received <= toDateTime({asked:UInt32}) AND trace_id IN (SELECT if(trace LIKE 'L%', '', trace) FROM forgotten WHERE erasure = {erasure:String})" %}

{# Whether any of some attributes, or of the resource's, has a value that meets a test. With no test, those attributes. #}
{% macro has_value(names, test='') -%}
    {% set maps = ['attributes_string', 'content', 'attributes_number', 'attributes_bool', 'resources_string'] %}
    {{ 'mapExists((_, value) -> value %s, ' % test if test else '(' }}mapConcat({% for map in maps %}
        mapApply((name, value) -> (toString(name), trimBoth(leftUTF8(toValidUTF8(toString(value)), 4096))),
            mapFilter((name, _) -> name IN {{ '{%s:Array(String)}' % names }}, {{ map }})){{ ',' if not loop.last }}
    {% endfor %}))
{%- endmacro %}

{% macro is_erased(signal) -%}
    {% set name = log_name() %}
    {{ touched }} AND (trace_id IN {{ listed }} OR trace_id || span_id IN {{ listed }}
    {% if signal == 'logs' %}
        OR if(trace_id = '', {{ name }}, trace_id) || {{ name }} IN {{ listed }}
    {% endif %}
    )
{%- endmacro %}
