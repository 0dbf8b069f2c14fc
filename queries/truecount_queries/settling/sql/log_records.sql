{% from 'macros/records.sql' import is_grade, log_name, log_record, rows_of %}
-- The grades among the log records. One with no trace is its own.
INSERT INTO {{ work }} (kind, key, sub, body)
SELECT 'record', if(trace_id = '', name, trace_id) AS its_trace, name || '@', json
FROM (
    SELECT trace_id, {{ log_record() }} AS json, {{ log_name('json') }} AS name
    FROM {{ logs }}
    WHERE {{ rows_of(source) }} AND {{ is_grade() }}
)
{% if source == 'traces' %}
WHERE its_trace IN (SELECT arrayJoin(splitByChar(' ', {keys:String})))
{% endif %}
