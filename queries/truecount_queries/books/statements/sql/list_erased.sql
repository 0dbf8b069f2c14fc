{% from 'books/statements/sql/hashes.sql' import call_hash, label_hash %}
{% from 'macros/erasure.sql' import planned %}
INSERT INTO statement_erasures
SELECT {erasure:String}, 'call', {{ call_hash('id') }} FROM {{ plan }} WHERE what = 'call'
UNION ALL
-- The calls of the decisions that lose a grade.
SELECT DISTINCT {erasure:String}, 'graded_call', {{ call_hash('arrayJoin(items.id)') }}
FROM decisions
WHERE arrayExists((unit, name) -> unit || name IN {{ planned(plan, 'grade', 'log') }}, grades.unit, grades.name)
UNION ALL
SELECT DISTINCT {erasure:String}, 'label', {{ label_hash("'label.' || key", 'value') }}
FROM decisions
ARRAY JOIN mapKeys(labels) AS key, mapValues(labels) AS value
WHERE arrayExists(item -> item IN {{ planned(plan, 'call') }}, items.id)
