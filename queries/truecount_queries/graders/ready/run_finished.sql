-- Fails a run that ended in an error, or that never ended, as when its process was killed.
-- A run that finished may still be wrong, so it gets no grade.
WITH
    toIntervalHour(1) AS longest_run,
    first_calls AS (
        SELECT trace_id, span_id, parent_span_id, service, time
        FROM all_spans
        WHERE time >= {since} - INTERVAL 1 DAY AND time < {until} AND parent_span_id != '' AND (trace_id, span_id) IN (
            SELECT trace_id, span_id FROM runs_v1 WHERE time >= {since} - INTERVAL 1 DAY AND time < {until}
        )
    ),
    parents AS (
        SELECT trace_id, span_id, service
        FROM all_spans
        WHERE time >= {since} - INTERVAL 1 DAY AND time < {until}
            AND (trace_id, span_id) IN (SELECT trace_id, parent_span_id FROM first_calls)
    ),
    -- A span is sent when it ends. So if the span around a call never comes, its run did not end,
    -- unless the service never sends us such spans.
    unended AS (
        SELECT trace_id, span_id
        FROM first_calls
        WHERE time >= {since} - longest_run AND time < {until} - longest_run
            AND (trace_id, parent_span_id) NOT IN (SELECT trace_id, span_id FROM parents)
            AND service IN (SELECT service FROM parents)
    )
SELECT
    trace_id, span_id, 'episode' AS scope,
    multiIf(crashed, 'ended in an error', (trace_id, span_id) IN (SELECT * FROM unended), 'never ended', '') AS reason,
    if(reason = '', NULL, 'fail') AS label  -- NULL takes back a failure, if the run's end comes late
FROM runs_v1
WHERE time >= {since} - longest_run AND time < {until}
