{# A row of the count, reduced to what tells later whether and why it has changed. #}
{% from 'books/statements/sql/hashes.sql' import call_hash, grade_hash, label_hash %}
{% from 'macros/causes.sql' import redacted %}
{% from 'macros/decisions.sql' import readable %}
{% from 'macros/filters.sql' import among, conditions, moment, regraded with context %}
{% from 'macros/headline.sql' import counted with context %}

{% set columns = 'time, state, counted, correct, unpriced, cost_usd, calls, call_costs, usage, grades, relatives' %}
{% set kept = '(SELECT * FROM statement_rows WHERE statement = {statement:String})' %}

{# The period's rows that hold calls. `selected` says whether a row passes the filters. #}
{% macro frozen(count) -%}
(
    WITH
        {{ counted('selected') }}
    SELECT
        time, id, selected, item_trace_ids[1] AS trace_id,
        -- The same for as long as the row's draft and its verdict are.
        version + counted + is_correct AS state,
        counted, is_correct AS correct, counted AND its.unpriced != 0 AS unpriced, if(counted, its.cost_usd, 0) AS cost_usd,
        arrayMap(item -> {{ call_hash('item') }}, item_ids) AS calls,
        -- What each call adds to `cost_usd`. A cost that an episode states stands in place of its calls'.
        arrayMap(usd -> ifNull(usd, 0) * (counted AND its.unpriced = 0 AND stated_cost IS NULL AND empty(inner_costs)), item_costs) AS call_costs,
        -- Changes with late data that alters the cost but brings no call.
        toUInt32(intHash64(its.input_tokens + its.output_tokens) + length(costs) + intHash64(toInt64(ifNull(stated_cost, 0) % 1000 * 1000000000))) AS usage,
        -- Its own grades, without those that cannot bear on this statement under any configuration.
        arrayFilter((_, source, evaluation) -> source IN if({source:String} = 'provable', ['', 'math', 'reality'], ['', {source:String}])
                AND {{ among('evaluation', 'evaluation') }},
            arrayMap((graded, label) -> {{ grade_hash('graded', 'label') }}, grade_times, arraySlice(mark_labels, 1, length(grade_times))),
            arraySlice(mark_sources, 1, length(grade_times)), arraySlice(mark_evaluations, 1, length(grade_times))) AS grades,
        -- The findings on episodes around it, and on steps inside it.
        length(mark_sources) - length(grade_times) AS relatives,
        arrayMap((key, value) -> {{ label_hash("'label.' || key", 'value') }}, mapKeys(its.labels), mapValues(its.labels)) AS labels
    FROM {% call(_) regraded(false) %}

        SELECT *, true {{ conditions() }} AS selected
        FROM (
            SELECT {{ readable(redacted('reason')) }},
                marks.finding.label AS mark_labels, marks.finding.source AS mark_sources, marks.finding.evaluation AS mark_evaluations
            FROM {{ count }} FINAL
            WHERE sign = 1 AND kind IN ('decision', 'spend', 'grader_spend') AND time >= {{ moment('from') }} AND time < {{ moment('to') }}
        )
        WHERE notEmpty(item_ids)
    {% endcall %} AS its
)
{%- endmacro %}
