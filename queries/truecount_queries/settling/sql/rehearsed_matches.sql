{% from 'macros/rows.sql' import rows, touched with context %}
SELECT toUInt64(JSONExtractString(body, 'about', 'label.rehearsed_row'))
FROM {{ work }}
WHERE kind = 'grade' AND JSONHas(body, 'about', 'label.rehearsed_row') AND (
    startsWith(key, 'e')
    OR key IN (SELECT key FROM {{ rows('subject', touched('grade'), 'role') }} WHERE r.role = 'agents')
)
