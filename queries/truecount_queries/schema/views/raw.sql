-- The raw rows that were acknowledged and have not expired, repeats included. Their content has views
-- of its own, which only an administrator may query.
{% set acknowledged = '(writer, seq) IN (SELECT writer, seq FROM inbox)' %}

CREATE OR REPLACE VIEW raw_spans_v1 AS
SELECT
    timestamp, duration_nano, trace_id, span_id, parent_span_id, name, kind, status_code, trace_state,
    attributes_string, attributes_number, attributes_bool, resources_string, scope_name, links, received,
    arrayMap(event -> mapFilter((name, _) -> NOT match(name, $re${{ dialects.CONTENT }}$re$),
        JSONExtract(event, 'attributeMap', 'Map(String, String)')), events) AS grade_events
FROM raw_spans
WHERE expired != 'raw' AND {{ acknowledged }};

CREATE OR REPLACE VIEW raw_logs_v1 AS
SELECT
    timestamp, observed_timestamp, trace_id, span_id,
    attributes_string, attributes_number, attributes_bool, resources_string, scope_name, received
FROM raw_logs
WHERE expired != 'raw' AND {{ acknowledged }};

CREATE OR REPLACE VIEW span_content_v1 AS
SELECT timestamp, trace_id, span_id, content, status_message, arrayConcat(events, content_events) AS all_events
FROM raw_spans
WHERE expired = 'nothing' AND {{ acknowledged }};

CREATE OR REPLACE VIEW log_content_v1 AS
SELECT timestamp, observed_timestamp, trace_id, span_id, content, content_body AS body
FROM raw_logs
WHERE expired = 'nothing' AND {{ acknowledged }};
