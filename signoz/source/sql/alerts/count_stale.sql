SELECT $start_datetime AS ts, {{ seconds_behind() }} AS value
FROM truecount.status_v1
