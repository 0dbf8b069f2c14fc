{% from 'macros/decisions.sql' import decision_columns %}
{% from 'macros/filters.sql' import at_level, decisions, source_bit, verdict_filters with context %}
-- One page of decisions, latest first: those with a verdict from `source`, or all if it is empty.
SELECT {{ decision_columns() }}, lead_model, conversation, toUnixTimestamp64Nano(time) AS time_ns
FROM (
    WITH
        {{ source_bit('source') }},
        {source:String} = '' AS any_source,
        graded_by != 0 AND bitAnd(step_for, graded_by) = graded_by AS always_a_step
    SELECT *
    FROM {{ decisions() }}
    WHERE (any_source OR bitTest(graded_by, source_bit)){{ verdict_filters('source') }}
        {% if uses('evaluation', 'grader') %}
        AND arrayExists(m -> m.place = 'own', chosen)
        {% endif %}
        AND ({level:String} = 'all' OR multiIf(
            NOT any_source, {{ at_level('source_bit') }},
            {level:String} = 'step', bitAnd(bitAnd(graded_by, step_for), bitNot(has_steps_for)) != 0,
            NOT always_a_step))
        AND ({verdict:String} = '' OR bitTest(failed_by, source_bit) = ({verdict:String} = 'incorrect'))
        AND ({before_id:String} = '' OR (toUnixTimestamp64Nano(time), id) < ({before_ns:Int64}, {before_id:String}))
        AND ({before_id:String} = '' OR time <= fromUnixTimestamp64Nano(toInt64({before_ns:Int64})))  -- for the index
    ORDER BY time DESC, id DESC
    LIMIT {limit:UInt64}
) AS its
ORDER BY time DESC, id DESC
