{% from 'macros/cases.sql' import clusters, unit with context %}
{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/judges.sql' import judged, truth %}
{# Stored sums do not tell cases apart, so they are read only on request. #}
{% set case = "if({by_case:Bool}, %s, '')" % unit if general else unit if uses('by_case') else "''" %}
-- What each judge passed on each question, of the right, the wrong and the unchecked decisions: in all, and by the judged model.
SELECT grader, revision, evaluation, in_all, judged_model, its_truth AS truth, {{ clusters() }}, sum(by_another_name) AS indirect,
    sum(cased) AS may_cluster, sum(spent) AS cost_usd, sum(paid_for) AS payments, sum(unknown) AS unpriced_calls
FROM (
    WITH
        {{ truth() }},
        {{ judged() }},
        kind = 'decision' AS is_decision
    SELECT
        whose.1 AS grader, whose.2 AS revision, whose.3 AS evaluation, in_all, if(in_all, '', model) AS judged_model,
        if(is_decision, truth, '') AS its_truth, if(is_decision, cell.its_case, '') AS its_case,
        sumIf(n, is_decision) AS size, sum(with_case + with_conversation) AS cased,
        sumIf(n, is_decision AND NOT has(arrayMap(g -> (g.grader, g.revision, g.evaluation, g.outcome), judged),
            (grader, revision, evaluation, 'incorrect'))) AS passed,
        sumIf(n, is_decision AND truth != direct) AS by_another_name,
        sumIf(spend_usd, NOT is_decision) AS spent, sumIf(n, NOT is_decision) AS paid_for,
        sumIf(unpriced_calls, NOT is_decision) AS unknown
    FROM {{ cells('decision grader_spend', 'with_case with_conversation spend_usd unpriced_calls', ['model', case ~ ' AS its_case'], grades=true) }} AS cell
    ARRAY JOIN questions AS whose
    ARRAY JOIN [true, false] AS in_all
    WHERE NOT bitTest(step_for, judge_bit)
    GROUP BY grader, revision, evaluation, in_all, judged_model, its_truth, its_case
)
GROUP BY grader, revision, evaluation, in_all, judged_model, its_truth
