{# By the grade's own time: a late outcome counts on its decision's day, which may be long past. #}
SELECT $start_datetime AS ts, toFloat64(count()) AS value
FROM truecount.grades_v1
WHERE source = '{{ source }}' AND outcome IN ('correct', 'incorrect')
    AND graded_at >= $start_datetime AND graded_at < $end_datetime
HAVING count() > 0
