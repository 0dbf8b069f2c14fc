SELECT {{ seconds_behind() }} AS value
FROM truecount.status_v1
