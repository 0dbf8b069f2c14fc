{% from 'macros/facts.sql' import dimensions, in_cells, measures %}
-- Each touched cell is written whole: what it held, plus the new facts, minus those taken back.
INSERT INTO {{ work }} (kind, grain, time, key, {{ dimensions }}, gone, {{ measures | join(', ') }})
WITH changes AS (
    {{ in_cells(work, '1 - 2 * gone AS sign, ' ~ measures | join(', ')) }}
)
SELECT
    kind, its_grain, bucket, cell, {{ dimensions }}, sum(sign * n) = 0,
    sum(sign * {{ measures | join('), sum(sign * ') }})
FROM (
    SELECT * FROM changes
    UNION ALL
    SELECT kind, toString(grain), time, key, {{ dimensions }}, 1, {{ measures | join(', ') }}
    FROM {{ settled }} FINAL
    PREWHERE (grain, kind, time, key) IN (SELECT its_grain, kind, bucket, cell FROM changes)
)
GROUP BY kind, its_grain, bucket, cell, {{ dimensions }}
