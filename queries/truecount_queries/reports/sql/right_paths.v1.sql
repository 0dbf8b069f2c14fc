{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/verdicts.sql' import bit %}
-- The tool paths of the decisions that are proven correct.
WITH {{ bit("'provable'") }} AS proof_bit
SELECT tool_path, sum(n) AS size
FROM {{ cells('decision', '', ['tool_path']) }}
WHERE bitTest(graded_by, proof_bit) AND NOT bitTest(failed_by, proof_bit) AND NOT bitTest(step_for, proof_bit)
GROUP BY tool_path
ORDER BY size DESC, tool_path
LIMIT {limit:UInt64}
