{# A row of the count, reduced to what tells later whether and why it has changed. #}
{% from 'books/statements/sql/hashes.sql' import call_hash %}
{% from 'macros/causes.sql' import redacted %}
{% from 'macros/decisions.sql' import readable %}
{% from 'macros/filters.sql' import among, conditions, moment, regraded with context %}
{% from 'macros/headline.sql' import counted with context %}

{% set columns = 'time, state, counted, correct, unpriced, cost_usd, calls, call_costs, costs_its_calls, usage, grades, relatives' %}
{% set kept = '(SELECT * FROM statement_rows WHERE statement = {statement:String})' %}

{# The rows that have not been taken back. FINAL would give the same, at three times the cost. #}
{% macro not_taken_back(count) -%}
    {% set taken_back = '(SELECT version FROM %s WHERE sign = -1)' % count %}
    {% set rows %}
        SELECT {{ readable(redacted('reason')) }},
            marks.finding.source AS mark_sources, marks.finding.evaluation AS mark_evaluations
        FROM {{ count }}
        WHERE sign = 1 AND kind IN ('decision', 'spend', 'grader_spend') AND items.size0 > 0
            AND time >= {{ moment('from') }} AND time < {{ moment('to') }}
    {% endset %}
(
    {{ rows }} AND version NOT IN {{ taken_back }}
    UNION ALL
    -- Those that were taken back and then added again.
    {{ rows }} AND version IN (SELECT version FROM {{ count }} WHERE version IN {{ taken_back }} GROUP BY version HAVING sum(sign) > 0)
    LIMIT 1 BY version
)
{%- endmacro %}

{# The period's rows that hold calls. `selected` says whether a row passes the filters. #}
{% macro frozen(count, also=[]) -%}
(
    WITH
        {{ counted('selected') }}
    SELECT
        {{ (['time', 'selected'] + also) | join(', ') }},
        -- The same for as long as the row's draft and its verdict are.
        version + counted + is_correct AS state,
        counted, is_correct AS correct, counted AND its.unpriced != 0 AS unpriced, if(counted, its.cost_usd, 0) AS cost_usd,
        arrayMap(item -> {{ call_hash('item') }}, item_ids) AS calls,
        arrayMap(usd -> ifNull(usd, 0), item_costs) AS call_costs,
        -- A cost that an episode states stands in place of its calls'.
        counted AND its.unpriced = 0 AND stated_cost IS NULL AND empty(inner_costs) AS costs_its_calls,
        -- Changes with late data that alters the cost but brings no call.
        toUInt32(intHash64(its.input_tokens + its.output_tokens) + length(costs) + intHash64(toInt64(ifNull(stated_cost, 0) % 1000 * 1000000000))) AS usage,
        -- A digest of its own grades, without those that cannot bear on this statement under any configuration.
        -- It is of their times, since a log record's id depends on the configuration.
        arraySum((graded, source{{ ', evaluation' if uses('evaluation') }}) -> intHash64(graded)
                * (source IN if({source:String} = 'provable', ['', 'math', 'reality'], ['', {source:String}]) AND {{ among('evaluation', 'evaluation') }}),
            grade_times, arraySlice(mark_sources, 1, length(grade_times))
            {{- ', arraySlice(mark_evaluations, 1, length(grade_times))' if uses('evaluation') }}) AS grades,
        -- The findings on episodes around it, and on steps inside it.
        length(mark_sources) - length(grade_times) AS relatives
    FROM {% call(_) regraded(false) %}

        SELECT *, true {{ conditions() }} AS selected
        FROM {{ not_taken_back(count) }}
    {% endcall %} AS its
)
{%- endmacro %}
