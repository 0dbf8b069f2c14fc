{% from 'books/statements/sql/frozen.sql' import columns, frozen, kept with context %}
INSERT INTO {{ changed }}
SELECT false, '', true, false, lost_calls, lost_grades, {{ columns }}
FROM {{ kept }}
WHERE state NOT IN (SELECT state FROM {{ frozen(count) }} WHERE selected){{ ' OR state IN ' ~ repriced if uses('listing_prices') }}
