-- Fails a run that ended in an error, or that never ended, as when its process was killed.
-- A run that finished may still be wrong, so it gets no grade.
WITH
    toIntervalHour(1) AS longest_run,
    -- A span is sent when it ends. So if the span around a call never comes, its run did not end.
    unended AS (
        SELECT trace_id, span_id
        FROM all_spans
        WHERE time >= {since} - longest_run AND time < {until} - longest_run AND parent_span_id != ''
            AND (trace_id, parent_span_id) NOT IN (
                SELECT trace_id, span_id FROM all_spans WHERE time >= {since} - INTERVAL 1 DAY AND time < {until}
            )
    )
SELECT
    trace_id, span_id, 'episode' AS scope,
    multiIf(crashed, 'ended in an error', (trace_id, span_id) IN (SELECT * FROM unended), 'never ended', '') AS reason,
    if(reason = '', NULL, 'fail') AS label  -- NULL takes back a failure, if the run's end comes late
FROM runs_v1
WHERE time >= {since} - longest_run AND time < {until}
