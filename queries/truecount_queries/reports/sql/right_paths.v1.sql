{% from 'macros/filters.sql' import filtered with context %}
-- The tool paths of the decisions that are proven correct.
SELECT tool_path, count() AS size
FROM {{ filtered(['decision']) }}
WHERE has(graded_by, 'provable') AND NOT has(failed_by, 'provable') AND NOT has(step_for, 'provable')
GROUP BY tool_path
ORDER BY size DESC, tool_path
LIMIT {limit:UInt64}
