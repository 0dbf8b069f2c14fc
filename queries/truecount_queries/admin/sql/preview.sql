SELECT
    countIf(what = 'decision') AS decisions,
    countIf(what = 'call') AS calls,
    sumIf(usd, what = 'call') AS spend_usd,
    countIf(what = 'grade') AS grades,
    countIf(what = 'trace') AS traces,
    countIf(what = 'span' AND trace NOT IN (SELECT id FROM {{ plan }} WHERE what = 'trace')) AS other_spans,
    countIf(what = 'log') AS other_logs,
    groupUniqArrayIf(5)(trace, what IN ('trace', 'span')) AS examples
FROM (SELECT DISTINCT * FROM {{ plan }} WHERE what NOT IN ('candidate', 'described'))
