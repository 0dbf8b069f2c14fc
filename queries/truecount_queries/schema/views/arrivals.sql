{% from 'macros/content.sql' import content_attributes, flagged, readable_flags %}
-- The way in for rows of SigNoz's shape, from any source: these tables store nothing, and their
-- views set the content apart on its way to the raw tables.
{% macro attributes() %}
    {% for kind in ['string', 'number', 'bool'] %}
    {{ flagged('arrived', kind) }} AS attributes_{{ kind }},
    {% endfor %}
    {{ content_attributes('arrived') }} AS content,
    resources_string, scope_name
{% endmacro %}
{% set shared_columns %}
    writer String, seq UInt64, digest UInt64, trace_id String, span_id String, scope_name String,
    attributes_string Map(String, String), attributes_number Map(String, Float64),
    attributes_bool Map(String, Bool), resources_string Map(String, String)
{% endset %}

CREATE TABLE IF NOT EXISTS arriving_spans_{{ arrivals }} (
    {{ shared_columns }}, timestamp UInt64, duration_nano UInt64, parent_span_id String, name String,
    kind Int8, status_code Int16, status_message String, trace_state String, events Array(String), links String
) ENGINE = Null;

CREATE MATERIALIZED VIEW IF NOT EXISTS arriving_spans_{{ arrivals }}_to_raw TO raw_spans AS
SELECT
    writer, seq, digest, duration_nano, trace_id, span_id, parent_span_id, name, kind,
    status_code, status_message, trace_state, links,
    fromUnixTimestamp64Nano(toInt64(least(arrived.timestamp, 0x7FFFFFFFFFFFFFFF)), 'UTC') AS timestamp,
    arrayFilter(event -> JSONHas(event, 'attributeMap', 'gen_ai.evaluation.name'), arrived.events) AS events,
    arrayFilter(event -> NOT JSONHas(event, 'attributeMap', 'gen_ai.evaluation.name'), arrived.events)
        AS content_events,
    {{ attributes() }}
FROM (SELECT *, {{ readable_flags() }} AS readable FROM arriving_spans_{{ arrivals }}) AS arrived;

CREATE TABLE IF NOT EXISTS arriving_logs_{{ arrivals }} (
    {{ shared_columns }}, timestamp UInt64, observed_timestamp UInt64, body String
) ENGINE = Null;

CREATE MATERIALIZED VIEW IF NOT EXISTS arriving_logs_{{ arrivals }}_to_raw TO raw_logs AS
SELECT
    writer, seq, digest, timestamp, observed_timestamp, trace_id, span_id, body AS content_body,
    {{ attributes() }}
FROM (SELECT *, {{ readable_flags() }} AS readable FROM arriving_logs_{{ arrivals }}) AS arrived;
