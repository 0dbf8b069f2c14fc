{% from 'macros/rows.sql' import members, touched with context %}
-- An episode is recounted when its grades change, or any of its calls.
INSERT INTO {{ work }} (kind, key)
SELECT DISTINCT 'stale_episode', episode
FROM (
    SELECT key AS episode FROM {{ work }} WHERE kind = 'grade' AND startsWith(key, 'e')
    UNION ALL
    SELECT episode FROM {{ members(touched('subject')) }}
)
