{% from 'books/statements/sql/hashes.sql' import label_hash %}
{% set listed = '(SELECT hash FROM %s.statement_erasures WHERE erasure = {erasure:String})' % database %}
{% set stays = 'arrayMap(its -> its NOT IN %s, calls)' % listed %}
{% set lost = 'arrayMap(its -> cityHash64(calls[1], its) IN %s, grades)' % listed %}
ALTER TABLE statement_rows DELETE WHERE NOT has({{ stays }}, 1)
SETTINGS mutations_sync = 1;

-- A row that has lost only a part stays, marked, so that its change is put down to the erasure.
ALTER TABLE statement_rows UPDATE
    lost_calls = lost_calls OR has({{ stays }}, 0),
    lost_grades = lost_grades OR has({{ lost }}, 1),
    call_costs = arrayFilter((_, it_stays) -> it_stays, call_costs, {{ stays }}),
    calls = arrayFilter((_, it_stays) -> it_stays, calls, {{ stays }}),
    grades = arrayFilter((_, is_lost) -> NOT is_lost, grades, {{ lost }})
WHERE has({{ stays }}, 0) OR has({{ lost }}, 1)
SETTINGS mutations_sync = 1;

-- A label's value goes with the last row that had it.
ALTER TABLE statement_lines UPDATE value = '', erased = true
WHERE in_rows AND NOT erased AND (statement, {{ label_hash('toString(key)', 'value') }}) NOT IN (
    SELECT DISTINCT statement, arrayJoin(labels) FROM {{ database }}.statement_rows
)
SETTINGS mutations_sync = 1;

ALTER TABLE statement_erasures DELETE WHERE erasure = {erasure:String}
SETTINGS mutations_sync = 1;
