-- Fails a ticket if an event with its key comes within some days of one of the agent's runs on it.
-- Passes it once those days have gone by, since its last run, without one.
WITH
    'ticket.reopened' AS event_name,  -- the name of the span that tells of the event
    'ticket.id' AS key_attribute,  -- the attribute in which that span has the key
    toIntervalDay(7) AS within,
    arrayFilter(event -> arrayExists(run -> event BETWEEN run AND run + within, runs), events_at) AS faults,
    arrayFilter(due -> due >= {since} AND due < {until} AND NOT arrayExists(run -> run + within > due AND run <= due, runs),
        arrayMap(run -> run + within, runs)) AS quiet_ends
SELECT
    ticket AS key,
    if(notEmpty(faults), 'fail', 'pass') AS label,
    if(notEmpty(faults), event_name, '') AS reason,
    if(notEmpty(faults), arrayMin(faults), arrayMax(quiet_ends)) AS time,
    notEmpty(faults) AS final  -- a quiet spell after a later run does not undo the failure
FROM (
    SELECT ticket, groupArrayIf(at, is_run) AS runs, groupArrayIf(at, NOT is_run) AS events_at
    FROM (
        SELECT if(key != '', key, conversation) AS ticket, time AS at, true AS is_run
        FROM runs_v1
        WHERE time >= {since} - within AND time < {until}
        UNION ALL
        SELECT attributes[key_attribute], time, false
        FROM all_spans
        WHERE name = event_name AND time >= {since} - within AND time < {until}
    )
    WHERE ticket != ''
    GROUP BY ticket
)
WHERE arrayExists(fault -> fault >= {since}, faults) OR (empty(faults) AND notEmpty(quiet_ends))
