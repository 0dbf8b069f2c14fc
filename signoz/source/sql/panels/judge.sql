WITH
    {{ period() }}
SELECT if(sum(n) > 0, sumIf(n, NOT has(failed_by, 'ai_judge')) / sum(n), nan) AS value
FROM {{ totals() }}
WHERE {{ graded("'ai_judge'") }} AND {{ chosen() }}
    AND {{ in_period() }}
