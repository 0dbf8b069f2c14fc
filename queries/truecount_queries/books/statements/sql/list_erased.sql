{% from 'books/statements/sql/hashes.sql' import call_hash, grade_hash %}
{% from 'macros/erasure.sql' import planned %}
INSERT INTO statement_erasures
SELECT {erasure:String}, {{ call_hash('id') }} FROM {{ plan }} WHERE what = 'call'
UNION ALL
-- A grade's hash is unique only within its decision, so it is listed with that decision's first call.
SELECT {erasure:String}, cityHash64({{ call_hash('first_call') }}, {{ grade_hash('graded', 'label') }})
FROM (SELECT items.id[1] AS first_call, grades.unit AS units, grades.name AS names, grades.time AS times, marks.finding.label AS labels FROM decisions)
ARRAY JOIN units AS unit, names AS name, times AS graded, arraySlice(labels, 1, length(times)) AS label
WHERE unit || name IN {{ planned(plan, 'grade', 'log') }}
