{% from 'books/statements/sql/erased_labels.sql' import is_erased, listed with context %}
{% set stays = 'arrayMap(its -> its NOT IN %s, calls)' % listed('call') %}
{% set loses_a_grade = 'arrayExists(its -> its IN %s, calls)' % listed('graded_call') %}
ALTER TABLE statement_rows DELETE WHERE NOT has({{ stays }}, 1)
SETTINGS mutations_sync = 1;

-- A row that has lost only a part stays, marked, so that its change is put down to the erasure.
ALTER TABLE statement_rows UPDATE
    lost_calls = lost_calls OR has({{ stays }}, 0),
    lost_grades = lost_grades OR {{ loses_a_grade }},
    call_costs = arrayFilter((_, it_stays) -> it_stays, call_costs, {{ stays }}),
    calls = arrayFilter((_, it_stays) -> it_stays, calls, {{ stays }})
WHERE has({{ stays }}, 0) OR {{ loses_a_grade }}
SETTINGS mutations_sync = 1;

ALTER TABLE statement_lines UPDATE value = '', erased = true WHERE {{ is_erased('toString(key)', 'value') }}
SETTINGS mutations_sync = 1;

ALTER TABLE statement_erasures DELETE WHERE erasure = {erasure:String}
SETTINGS mutations_sync = 1;
