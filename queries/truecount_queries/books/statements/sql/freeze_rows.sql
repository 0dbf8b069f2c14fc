{% from 'books/statements/sql/frozen.sql' import columns, frozen with context %}
INSERT INTO statement_rows (statement, {{ columns }}, labels)
SELECT {statement:String}, {{ columns }}, labels
FROM {{ frozen(count) }}
WHERE selected
SETTINGS max_insert_threads = 2
