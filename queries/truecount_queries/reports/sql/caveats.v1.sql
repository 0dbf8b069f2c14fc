{% from 'macros/filters.sql' import among, filtered with context %}
-- What the filters select before source, layer and level narrow it. An answer's warnings are read from this.
SELECT
    fact,
    {{ among('layer', 'layer') }} AS in_layer,
    graded_by, step_for, has_steps_for, notes, hint,
    sum(n) AS count,
    sum(calls + failed_calls) AS all_calls
FROM {{ filtered(['decision', 'unmatched', 'spend', 'grader_spend'], any_layer=true, totals=true) }}
GROUP BY fact, in_layer, graded_by, step_for, has_steps_for, notes, hint
UNION ALL
SELECT 'skipped', 1, [], [], [], [], '', toInt64(count()), 0 FROM skipped_v1 HAVING count() > 0
