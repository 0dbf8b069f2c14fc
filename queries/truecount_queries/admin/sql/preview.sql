SELECT
    (SELECT sum(n) FROM counted_v1 WHERE kind = 'decision' AND id IN (SELECT id FROM {{ plan }} WHERE what = 'decision')) AS decisions,
    (
        SELECT count() FROM calls_v1
        WHERE NOT failed AND cost_origin != 'cache_hit' AND id IN (SELECT id FROM {{ plan }} WHERE what = 'call')
    ) AS calls,
    (SELECT ifNull(sum(cost_usd), 0) FROM calls_v1 WHERE id IN (SELECT id FROM {{ plan }} WHERE what = 'call'))
        -- What decisions state beyond their calls.
        + (
            SELECT ifNull(sum(cost_usd), 0) FROM costs_v1
            WHERE NOT added AND decision_id IN (SELECT id FROM {{ plan }} WHERE what = 'decision')
        )
        + (SELECT sum(toDecimal128(id, 12)) FROM (SELECT DISTINCT trace, id FROM {{ plan }} WHERE what = 'cost')) AS spend_usd,
    countIf(what = 'grade') AS grades,
    countIf(what = 'trace') AS traces,
    countIf(what = 'span' AND trace NOT IN (SELECT id FROM {{ plan }} WHERE what = 'trace')) AS other_spans,
    countIf(what = 'log' AND trace NOT IN (SELECT id FROM {{ plan }} WHERE what = 'trace')) AS other_logs,
    groupUniqArrayIf(5)(trace, what IN ('trace', 'span')) AS examples
FROM (SELECT DISTINCT * FROM {{ plan }} WHERE what IN ('grade', 'trace', 'span', 'log'))
