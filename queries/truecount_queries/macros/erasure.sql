{% from 'macros/own_attributes.sql' import own_values %}
{% from 'macros/records.sql' import log_name %}
{% set listed = '(SELECT id FROM forgotten WHERE erasure = {erasure:String})' %}
{# What is sent again afterwards is new, so a step that is repeated, however late, must leave it alone. #}
{% set touched = "received <= toDateTime({asked:UInt32}) AND trace_id IN (SELECT if(trace LIKE 'L%', '', trace) FROM forgotten WHERE erasure = {erasure:String})" %}

{# Whether any of some attributes, or of the resource's, has a value that meets a test. #}
{% macro has_value(names, test) -%}
    {% set maps = ['attributes_string', 'content', 'attributes_number', 'attributes_bool', 'resources_string',
        own_values('attributes_string', 'content'), own_values('resources_string')] %}
    mapExists((_, value) -> value {{ test }}, mapConcat({% for map in maps %}
        mapApply((name, value) -> (toString(name), trimBoth(leftUTF8(toValidUTF8(toString(value)), 4096))),
            mapFilter((name, _) -> name IN {{ '{%s:Array(String)}' % names }}, {{ map }})){{ ',' if not loop.last }}
    {% endfor %}))
{%- endmacro %}

{% macro planned(plan) -%} (SELECT id FROM {{ plan }} WHERE what IN ('{{ varargs | join("', '") }}')) {%- endmacro %}

{% macro stays(plan) -%}
    trace_id NOT IN {{ planned(plan, 'trace') }} AND trace_id || span_id NOT IN {{ planned(plan, 'span') }}
{%- endmacro %}

{# Of the maps `stated` and `resource`. Two customers may use one key, so it takes nothing that has another's label.
   A grade that names its key's service is left to the rules. So is one that has only a conversation, which libraries stamp on everything. #}
{% macro names_erased(plan, is_grade='true') -%}
    (mapExists((name, value) -> name IN {response_ids:Array(String)} AND value IN {{ planned(plan, 'erased_response_id') }}, stated)
        OR mapExists((name, value) -> (name IN {keys:Array(String)} OR name IN {conversations:Array(String)} AND NOT {{ is_grade }})
            AND value IN {{ planned(plan, 'erased_key') }}, mapConcat(stated, resource))
        AND NOT mapExists((name, _) -> name IN {response_ids:Array(String)} OR name IN {{ attribute_names('key_service') }}, stated)
        AND NOT mapExists((name, value) -> startsWith({field:String}, 'label.') AND name IN {names:Array(String)} AND value != {value:String},
            mapConcat(stated, resource)))
{%- endmacro %}

{% macro is_erased(signal) -%}
    {% set name = log_name() %}
    {{ touched }} AND (trace_id IN {{ listed }} OR trace_id || span_id IN {{ listed }}
    {% if signal == 'logs' %}
        OR if(trace_id = '', {{ name }}, trace_id) || {{ name }} IN {{ listed }}
    {% endif %}
    )
{%- endmacro %}
