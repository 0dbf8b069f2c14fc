{% from 'macros/facts.sql' import dimensions, kinds, measures %}
-- Takes back the facts of each stale subject. They keep their values here, for the rollups to subtract.
INSERT INTO {{ work }} (kind, grain, time, key, sub, gone, {{ dimensions }}, {{ measures | join(', ') }})
SELECT kind, grain, time, key, sub, 1, {{ dimensions }}, {{ measures | join(', ') }}
FROM {{ settled }} FINAL
PREWHERE kind IN {{ kinds }} AND grain = 'row' AND (time, key) IN (
    SELECT time, key FROM {{ work }} WHERE kind = 'stale'
)
