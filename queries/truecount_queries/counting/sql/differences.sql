{% from 'macros/drafts.sql' import measures %}
{% from 'macros/verdicts.sql' import names %}
{% set period = "kind != 'commit' AND time >= fromUnixTimestamp64Nano({from:Int64}) AND time < fromUnixTimestamp64Nano({to:Int64})" %}
{% macro side(table, is_settled) -%}
    SELECT
        {{ is_settled }} AS is_settled, sign, id, kind, time, digest,
        if(unpriced != 0, 'an unknown cost', '$' || toString(if(kind = 'decision', cost_usd, spend_usd) * sign))
            || ', graded by ' || toString({{ names('graded_by') }}) || ', failed by ' || toString({{ names('failed_by') }})
            || ', model ' || model AS summary,
        if(length(items) = 1, items[1].response_id, '') AS response_id
    FROM (
        SELECT *, sipHash64(formatRow('RowBinary', * EXCEPT (sign, version, grades, {{ measures | join(', ') }}),
            -- An explanation may have expired.
            {% for field in ['name', 'unit', 'time', 'value', 'error', 'reason', 'cause', 'stated_id', 'stated_key', 'stated_cost', 'grader_cost'] %}
            grades.{{ field }},
            {% endfor %}
            {{ measures | join(' * sign, ') }} * sign)) AS digest
        FROM {{ table }}
        WHERE {{ period }}
    )
{%- endmacro %}
-- The ids under which two counts differ. Rows are summed by sign, so a cancellation that matches none shows too.
SELECT
    id,
    toString(min(kind)) AS its_kind,
    toUnixTimestamp64Nano(min(time)) AS time_ns,
    max(known_as) AS its_response_id,
    argMinIf(its_summary, kind, stored > 0 AND stored != found) AS settled,
    argMinIf(its_summary, kind, found > 0 AND stored != found) AS recounted
FROM (
    SELECT
        id, kind, time, max(response_id) AS known_as, any(summary) AS its_summary,
        sumIf(sign, is_settled) AS stored, sumIf(sign, NOT is_settled) AS found
    FROM ({{ side(settled, 'true') }} UNION ALL {{ side(recounted, 'false') }})
    GROUP BY id, kind, time, digest
    HAVING stored != found
)
GROUP BY id
SETTINGS max_block_size = 8192
