{% from 'books/statements/sql/frozen.sql' import frozen, kept with context %}
-- A page of the rows that differ in their price alone. Every row may, so the bridge itself only sums them.
INSERT INTO {{ differing }}
SELECT state FROM {{ frozen(count) }}
WHERE counted AND (toUnixTimestamp64Nano(time), arrayMin(calls)) > ({after_ns:Int64}, {after_anchor:UInt64})
    AND state NOT IN {{ differing }}
    AND cityHash64(state, cost_usd, unpriced) NOT IN (SELECT cityHash64(state, cost_usd, unpriced) FROM {{ kept }})
ORDER BY time, arrayMin(calls)
LIMIT {limit:UInt64}
