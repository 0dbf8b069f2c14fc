-- Some units' records, oldest first. `places` holds the bytes of each one's round and unit.
SELECT arraySort((_, round) -> round, groupArray(body), groupArray(round))
FROM {{ records }}
WHERE generation = {generation:UInt64}
    AND (round, unit) IN (SELECT * FROM format(RowBinary, 'round UInt64, unit UInt64', unhex({places:String})))
SETTINGS max_threads = 1
