{% from 'macros/rows.sql' import bodies, rows, touched with context %}
{% set changed = touched('subject') ~ " AND startsWith(key, 'e')" %}
-- R11: a fact says what is graded above and below it, so it goes stale with its relatives.
INSERT INTO {{ work }} (kind, key)
SELECT DISTINCT 'stale', stale
FROM (
    SELECT key AS stale FROM {{ work }} WHERE kind IN ('stale_episode', 'member', 'nesting')
    UNION ALL
    SELECT arrayJoin(r.calls) FROM {{ rows('episode', changed) }}
    UNION ALL
    SELECT sub FROM ({{ bodies("('nesting')", changed) }})
)
