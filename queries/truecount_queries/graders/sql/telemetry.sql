{% from 'macros/content.sql' import as_text %}
{# Defines `all_spans` and `all_logs`. Beside SigNoz's rows, ours are only those that were sent straight to us. #}
{% set attributes -%}
    mapConcat({% for kind in ['string', 'number', 'bool'] %}{{ as_text('attributes_' ~ kind) }}{{ ', ' if not loop.last }}{% endfor %}) AS attributes
{%- endset %}
{% macro spans(content, events) -%}
    SELECT
        timestamp AS time, CAST(stored.trace_id, 'String') AS trace_id, span_id, parent_span_id, name, duration_nano,
        resources_string['service.name'] AS service, status_code = 2 AS failed, {{ attributes }},
        {{ as_text(content) }} AS content, {{ events }} AS events
{%- endmacro %}
{% macro logs(nanoseconds, content, body) -%}
    SELECT
        toDateTime(intDiv({{ nanoseconds }}, 1000000000), 'UTC') AS time, trace_id, span_id, resources_string['service.name'] AS service, {{ attributes }},
        {{ as_text(content) }} AS content, {{ body }} AS body
{%- endmacro %}
WITH all_spans AS (
    {{ spans('stored.content', 'arrayConcat(stored.events, content_events)') }}
    FROM raw_spans AS stored
    {% if uses('signoz') %}
    WHERE digest = 0
    UNION ALL
    {{ spans('attributes_string', 'stored.events') }}
    FROM {{ signoz_tables.spans }} AS stored
    {% endif %}
), all_logs AS (
    {{ logs('if(timestamp = 0, observed_timestamp, timestamp)', 'stored.content', 'content_body') }}
    FROM raw_logs AS stored
    WHERE scope_name != '{{ own_scope }}'
    {% if uses('signoz') %}
        AND digest = 0
    UNION ALL
    {{ logs('timestamp', 'attributes_string', 'stored.body') }}
    FROM {{ signoz_tables.logs }} AS stored
    {% endif %}
)
