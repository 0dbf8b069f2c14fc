{% from 'macros/erasure.sql' import listed, touched %}
{% from 'macros/records.sql' import log_name %}
-- The first release named a log record by its explanation too. This lists today's name for each that it listed.
INSERT INTO forgotten (erasure, trace, id)
SELECT DISTINCT {erasure:String}, if(trace_id = '', its_name, trace_id) AS unit, unit || its_name AS its_id
FROM (
    SELECT trace_id, {{ log_name() }} AS its_name, {{ log_name(left_out=['']) }} AS old_name
    FROM raw_logs
    WHERE {{ touched }}
)
WHERE if(trace_id = '', old_name, trace_id) || old_name IN {{ listed }} AND its_id NOT IN {{ listed }}
