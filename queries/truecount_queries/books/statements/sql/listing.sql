{% from 'books/statements/sql/moves.sql' import moves with context %}
-- A page of the decisions through which one cause has changed a statement's figures, earliest first.
SELECT
    toUnixTimestamp64Nano(time) AS time_ns, anchor, id, sum(decisions) AS its_decisions, sum(correct) AS its_correct,
    sum(unpriced) AS its_unpriced, sum(spend_usd) AS its_usd
FROM {{ moves() }}
WHERE cause = {cause:String} AND (time_ns, anchor) > ({after_ns:Int64}, {after_anchor:UInt64})
GROUP BY time_ns, anchor, id
HAVING (its_decisions, its_correct, its_unpriced, its_usd) != (0, 0, 0, 0)
ORDER BY time_ns, anchor
LIMIT {limit:UInt64}
