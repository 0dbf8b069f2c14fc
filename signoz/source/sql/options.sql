SELECT choice
FROM (
    SELECT '{{ everything }}' AS choice
    UNION ALL
    SELECT DISTINCT {{ named(column) }} AS choice
    FROM {{ facts() }}
    WHERE grain = 'day' AND layer = 'online' AND n > 0
)
ORDER BY choice != '{{ everything }}', choice
