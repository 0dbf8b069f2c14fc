{% from 'books/statements/sql/frozen.sql' import frozen, kept with context %}
{% set with_price = 'cityHash64(state, cost_usd, unpriced)' %}
-- A page of the rows that differ in their price alone. They may be all there are, so otherwise they are only summed.
CREATE TABLE {{ repriced }} ENGINE = Memory AS
SELECT state FROM {{ frozen(count) }}
WHERE counted AND (toUnixTimestamp64Nano(time), arrayMin(calls)) > ({after_ns:Int64}, {after_anchor:UInt64})
    AND state IN (SELECT state FROM {{ kept }}) AND {{ with_price }} NOT IN (SELECT {{ with_price }} FROM {{ kept }})
ORDER BY time, arrayMin(calls)
LIMIT {limit:UInt64}
