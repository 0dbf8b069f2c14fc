INSERT INTO forgotten (erasure, trace, id)
SELECT DISTINCT {erasure:String}, trace, id
FROM {{ plan }}
WHERE what = 'trace'
    OR what IN ('span', 'grade', 'log') AND trace NOT IN (SELECT id FROM {{ plan }} WHERE what = 'trace')
