{% from 'books/statements/sql/frozen.sql' import columns, kept with context %}
INSERT INTO {{ changed }} (lost_calls, lost_grades, {{ columns }})
SELECT lost_calls, lost_grades, {{ columns }}
FROM {{ kept }}
WHERE state IN {{ differing }}
