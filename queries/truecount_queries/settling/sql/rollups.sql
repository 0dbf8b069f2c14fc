{% from 'macros/facts.sql' import dimensions, measures %}
{% set cell = "substring(hex(sipHash128(toString((" ~ dimensions ~ ")))), 1, 24)" %}
-- Each touched cell is written whole: what it held, plus the new facts, minus those taken back.
INSERT INTO {{ work }} (kind, grain, time, key, {{ dimensions }}, gone, {{ measures | join(', ') }})
WITH changes AS (
    SELECT
        kind, tier.1 AS its_grain, toDateTime64(tier.2, 9, 'UTC') AS bucket, {{ cell }} AS cell, {{ dimensions }},
        {% for name in measures %}
        if(gone, -{{ name }}, {{ name }}) AS more_{{ name }}{{ ',' if not loop.last }}
        {% endfor %}
    FROM {{ work }}
    ARRAY JOIN [('hour', toStartOfHour(time)), ('day', toStartOfDay(time))] AS tier
    WHERE grain = 'row'
)
SELECT
    kind, its_grain, bucket, cell, {{ dimensions }}, sum(more_n) = 0,
    {% for name in measures %}sum(more_{{ name }}){{ ', ' if not loop.last }}{% endfor %}

FROM (
    SELECT * FROM changes
    UNION ALL
    SELECT kind, toString(grain), time, key, {{ dimensions }}, {{ measures | join(', ') }}
    FROM {{ settled }} FINAL
    PREWHERE (kind, grain, time, key) IN (SELECT kind, its_grain, bucket, cell FROM changes)
)
GROUP BY kind, its_grain, bucket, cell, {{ dimensions }}
