-- Fails a ticket if an event with its key comes within some days of one of the agent's runs on it.
-- Passes it once those days have gone by, since its last run, without one.
WITH
    'ticket.reopened' AS event_name,  -- the name of the span that tells of the event
    'ticket.id' AS key_attribute,  -- the attribute in which that span has the key
    toIntervalDay(7) AS within,
    later AS (
        SELECT attributes[key_attribute] AS ticket, time
        FROM all_spans
        WHERE name = event_name AND time >= {since} - within AND time < {until}
    ),
    -- Then any of them may be a ticket's. If the key counts as content, map its attribute under [attributes].
    (SELECT count() > 0 AND countIf(ticket != '') = 0 FROM later) AS keys_are_missing,
    arrayFilter(event -> arrayExists(run -> event BETWEEN run AND run + within, runs), events_at) AS faults,
    arrayFilter(due -> due >= {since} AND due < {until} AND NOT arrayExists(run -> run + within > due AND run <= due, runs),
        arrayMap(run -> run + within, runs)) AS quiet_ends
SELECT
    ticket AS key,
    multiIf(notEmpty(faults), 'fail', keys_are_missing, 'unknown', 'pass') AS label,
    multiIf(notEmpty(faults), event_name, keys_are_missing, concat('no readable ', key_attribute), '') AS reason,
    if(notEmpty(faults), arrayMin(faults), arrayMax(quiet_ends)) AS time,
    notEmpty(faults) AS final  -- a quiet spell after a later run does not undo the failure
FROM (
    SELECT ticket, groupArrayIf(at, is_run) AS runs, groupArrayIf(at, NOT is_run) AS events_at
    FROM (
        SELECT if(key != '', key, conversation) AS ticket, time AS at, true AS is_run
        FROM runs_v1
        WHERE time >= {since} - within AND time < {until}
        UNION ALL
        SELECT ticket, time, false FROM later
    )
    WHERE ticket != ''
    GROUP BY ticket
)
WHERE arrayExists(fault -> fault >= {since}, faults) OR (empty(faults) AND notEmpty(quiet_ends))
