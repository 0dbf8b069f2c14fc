{% from 'macros/erasure.sql' import names_erased, planned %}
{% from 'macros/records.sql' import attributes, is_grade, known, log_name, tidy %}
-- The other log records that name an erased id or key.
INSERT INTO {{ plan }} (what, trace, id)
SELECT DISTINCT 'log', unit, unit || its_name AS its_id
FROM (
    SELECT
        {{ attributes() }} AS stated, {{ tidy(known('resources_string')) }} AS resource,
        {{ log_name('stated') }} AS its_name, if(trace_id = '', its_name, trace_id) AS unit
    FROM raw_logs
    WHERE {{ names_erased(plan, is_grade()) }}
)
WHERE its_id NOT IN {{ planned(plan, 'grade', 'log') }} AND unit NOT IN {{ planned(plan, 'trace') }}
