{# A checker's own calls name its model, so a filter on models only marks the rows that it selects. #}
{% set dimensions = dimensions | rejectattr('name', 'in', ['model', 'lead_model']) | list %}
{% from 'macros/filters.sql' import among, cells with context %}
{% from 'macros/headline.sql' import counted with context %}
-- The decisions that each set of graders has checked, by type and lead model; and what graders' traced work cost.
WITH
    {{ counted() }},
    -- A fee that a grade states has a source, and a traced call has none.
    arrayFilter(m -> m.place = 'payee' AND m.source = '', chosen) AS payees,
    arrayFilter(m -> m.source = {source:String}, standing) AS its_grades,
    arrayExists(m -> m.source = 'ai_judge' AND m.grader = '', standing) AS is_judged_without_id
SELECT
    decision_type, if(counted, lead_model, '') AS lead,
    counted AND {{ among('model', 'model') }} AND {{ among('lead_model', 'lead_model') }} AS selected,
    arraySort(arrayDistinct(arrayMap(m -> m.grader, if(counted, its_grades, payees)))) AS graders,
    sumIf(n, counted) AS checks, sumIf(with_case, counted) AS checks_with_case,
    sumIf(spend_usd, NOT counted) AS traced_usd, sumIf(unpriced_calls, NOT counted) AS traced_unpriced,
    max(is_judged_without_id) AS has_judge_without_id
FROM {{ cells('decision grader_spend', 'with_case spend_usd unpriced_calls', ['decision_type', 'model', 'lead_model'], grades=true) }}
WHERE counted OR notEmpty(payees) OR is_judged_without_id
GROUP BY decision_type, lead, selected, graders
LIMIT {limit:UInt64}
