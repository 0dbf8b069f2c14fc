{% from 'macros/filters.sql' import conditions with context %}
{% import 'macros/spend.sql' as spend with context %}
{% set by_time = "{order:String} = 'latest'" if general else 'true' if uses('latest') else 'false' %}
-- The runs that have spend under the filters: how many they are, and the ranks of one page. Spend in no run has the id 0.
WITH
    -- A rank is one number that sorts as the list does: its time or its picodollars, and then its id.
    bitShiftLeft(toUInt128(bitNot(toUInt64(if({{ by_time }}, its_start, toInt64(least(usd, 9000000) * 1000000000000))))), 64) + run_id AS rank
SELECT
    countIf(run_id != 0) AS runs,
    sum(usd) AS spend,
    sum(its_unpriced) AS unpriced,
    sumIf(usd, run_id = 0) AS outside_runs,
    arrayMap(its -> toString(its), groupArraySorted({limit:UInt64})(if(run_id != 0 AND rank > toUInt128({after:String}), rank, NULL))) AS ranks
FROM (
    SELECT
        agent_run_id AS run_id, {{ 'if(%s, agent_run_start, 0)' % by_time }} AS its_start,
        sum(spend_usd) AS usd, sum(unpriced_calls) AS its_unpriced
    FROM {{ spend.rows() }}
    WHERE (pays OR spend_usd != 0)
        {% if uses('crashed') %}
        -- A failed attempt that was made good is no crash, and has spent nothing.
        AND (NOT {crashed:Bool} OR crashed_runs != 0 OR calls != 0 OR cache_hits != 0 OR unpriced_calls != 0 OR spend_usd != 0)
        {% endif %}
{{ conditions() }}
    GROUP BY run_id{{ ', its_start' if uses('latest') }}
    HAVING sum(n) > 0
)
