{% from 'macros/rows.sql' import members, rows, touched with context %}
{% set keys = touched('subject', 'stale') %}
-- For each stale subject, the episodes above it and the calls and episodes below it.
INSERT INTO {{ work }} (kind, key, sub, body)
SELECT DISTINCT 'relative', key, other, place
FROM (
    SELECT key, episode AS other, 'above' AS place FROM {{ members(keys) }}
    UNION ALL
    SELECT key, arrayJoin(r.calls), 'below' FROM {{ rows('episode', keys) }}
    UNION ALL
    SELECT key, sub, r.place FROM {{ rows('nesting', keys) }}
)
