{% from 'books/statements/sql/hashes.sql' import call_hash %}
{% from 'macros/filters.sql' import moment with context %}
-- The decisions that now hold some calls, and that a late call has moved to before the period.
SELECT {{ call_hash('item') }} AS anchor, id
FROM current_v1
ARRAY JOIN item_ids AS item
WHERE kind = 'decision' AND time < {{ moment('from') }} AND anchor IN {anchors:Array(UInt64)}
