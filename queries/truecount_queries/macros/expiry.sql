{% macro due() -%}
    WHERE expired = {after:String} AND received < toDateTime({cutoff:Int64})
    SETTINGS mutations_sync = 1
{%- endmacro %}

{# A span's grade events, with only the attributes whose `name` meets a condition. #}
{% macro events_with(condition) -%}
    arrayMap(event -> concat(
        '{"timeUnixNano":', toString(JSONExtractUInt(event, 'timeUnixNano')), ',"attributeMap":',
        toJSONString(mapFilter((name, _) -> {{ condition }}, JSONExtract(event, 'attributeMap', 'Map(String, String)'))),
        '}'), events)
{%- endmacro %}
