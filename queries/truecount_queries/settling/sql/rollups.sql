{% from 'macros/facts.sql' import dimensions, kinds, measures %}
-- Each touched cell is written whole: what it held, plus the new facts, minus those taken back.
INSERT INTO {{ work }} (kind, grain, time, key, {{ dimensions }}, gone, {{ measures | join(', ') }})
WITH changes AS (
    SELECT
        kind, tier.1 AS its_grain, toDateTime64(tier.2, 9, 'UTC') AS bucket,
        hex(sipHash128(toString(({{ dimensions }})))) AS cell, {{ dimensions }},
        1 - 2 * gone AS sign, {{ measures | join(', ') }}
    FROM {{ work }}
    ARRAY JOIN [('hour', toStartOfHour(time)), ('day', toStartOfDay(time)),
        ('month', toDateTime(toStartOfMonth(time), 'UTC'))] AS tier
    WHERE grain = 'row'
)
SELECT
    kind, its_grain, bucket, cell, {{ dimensions }}, sum(sign * n) = 0,
    sum(sign * {{ measures | join('), sum(sign * ') }})
FROM (
    SELECT * FROM changes
    UNION ALL
    SELECT kind, toString(grain), time, key, {{ dimensions }}, 1, {{ measures | join(', ') }}
    FROM {{ settled }} FINAL
    PREWHERE (kind, grain, time, key) IN (SELECT kind, its_grain, bucket, cell FROM changes)
)
GROUP BY kind, its_grain, bucket, cell, {{ dimensions }}
