{% from 'books/statements/sql/frozen.sql' import columns, frozen with context %}
INSERT INTO statement_rows (statement, {{ columns }})
SELECT {statement:String}, {{ columns }}
FROM {{ frozen(count) }}
WHERE selected
SETTINGS max_insert_threads = 2
