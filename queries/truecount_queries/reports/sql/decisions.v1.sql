{% from 'macros/decisions.sql' import decision_columns %}
{% from 'macros/filters.sql' import at_level, filtered, verdict_filters with context %}
-- One page of decisions, latest first: those with a verdict from `source`, or all if it is empty.
WITH
    {source:String} = '' AS any_source,
    notEmpty(graded_by) AND hasAll(step_for, graded_by) AS always_a_step
SELECT {{ decision_columns() }}, toUnixTimestamp64Nano(time) AS time_ns
FROM {{ filtered(['decision']) }}
WHERE (any_source OR has(graded_by, {source:String}))
    {% if uses('evaluation', 'grader') %}
    AND arrayExists(m -> m.place = 'own', chosen)
    {% endif %}
    AND ({level:String} = 'all' OR multiIf(
        NOT any_source, {{ at_level('{source:String}') }},
        {level:String} = 'step', arrayExists(s -> has(step_for, s) AND NOT has(has_steps_for, s), graded_by),
        NOT always_a_step))
    AND ({verdict:String} = '' OR has(failed_by, {source:String}) = ({verdict:String} = 'incorrect'))
    AND {{ verdict_filters('{source:String}') }}
    AND ({before_id:String} = '' OR (toUnixTimestamp64Nano(time), id) < ({before_ns:Int64}, {before_id:String}))
    AND ({before_id:String} = '' OR time <= fromUnixTimestamp64Nano({before_ns:Int64}))  -- for the index
ORDER BY time DESC, id DESC
LIMIT {limit:UInt64}
