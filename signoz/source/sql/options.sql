SELECT choice
FROM (
    SELECT '{{ everything }}' AS choice
    UNION ALL
    SELECT {{ named(column) }} AS choice
    FROM {{ totals() }}
    WHERE layer = 'online'
    GROUP BY {{ column }}
    HAVING sum(n) > 0
)
ORDER BY choice != '{{ everything }}', choice
