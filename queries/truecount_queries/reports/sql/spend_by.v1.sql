{% from 'macros/filters.sql' import cells, source_bit with context %}
{% from 'macros/headline.sql' import covered, key, of_rows, row_keys with context %}
{% import 'macros/spend.sql' as spend with context %}
{% from 'macros/verdicts.sql' import is_from, is_scored %}
{% set columns = of_rows.copy() %}
{% set _ = columns.update({'model': 'call_model', 'kind': 'cost_kind', 'agent': 'agent', 'tool': 'tool'}) %}
{% set keys = (row_keys[-1:] if uses('by.label') else []) + ['looped'] %}
{% for name, sql in columns.items() if uses('by.' ~ name) %}{% set _ = keys.append(key(name, sql)) %}{% endfor %}
{% set of_grades = {'evaluation': 'evaluation', 'grader': 'grader', 'grader_revision': 'revision'} %}
{% set of_source = "({source:String} = '' OR %s)" % is_from('m', '{source:String}') %}
{% set telling_reason -%}
    arrayLast(m -> {{ of_source }} AND (m.outcome = 'incorrect' OR NOT if({source:String} = '', failed_by != 0, bitTest(failed_by, source_bit))), standing).reason
{%- endset %}
{% if uses('by.reason') %}{% set _ = keys.append("if(kind = 'spend' AND graded_by != 0, id, '') AS paid_for") %}{% endif %}
-- Every call and dollar once, for each combination of the keys in `by`: the dearest first.
WITH
    {{ source_bit('source') }},
    kind != 'grader_spend' AS agents,
    if({source:String} = '', bitOr(graded_by, step_for) != 0, {{ covered }}) AS graded
SELECT
    {% for name in columns if uses('by.' ~ name) %}
    by_{{ name }},
    {% endfor %}
    {# A dollar can be in only one row, so several values make one key. #}
    {% for name, field in of_grades.items() if uses('by.' ~ name) %}
    {{ key(name, "arrayStringConcat(arraySort(arrayDistinct(arrayFilter((value, m) -> value != '' AND (m.place = 'payee' OR (%s AND (m.place IN ('held', 'above') OR %s))), arrayMap(m -> m.%s, chosen), chosen))), ' + ')" % (of_source, is_scored('m'), field)) }},
    {% endfor %}
    {% if uses('by.reason') %}
    {{ key('reason', "if(paid_for = '', %s, its_reason)" % telling_reason) }},
    {% endif %}
    {{ 'by_labels' if uses('by.label') else '[] AS by_labels' }},
    {% for name in spend.counts %}
    sum({{ name }}) AS all_{{ name }},
    {% endfor %}
    sum(spend_usd) AS all_spend_usd,
    {% for name in spend.added %}
    sum({{ name }}_usd) AS all_{{ name }}_usd,
    {% endfor %}
    all_spend_usd - all_{{ spend.added | join('_usd - all_') }}_usd AS all_model_usd,
    {% for part, test in {
        'graded': 'agents AND graded', 'ungraded': 'agents AND NOT graded', 'grader': 'NOT agents', 'crashed': 'crashed', 'looped': 'looped',
    }.items() %}
    sumIf(spend_usd, {{ test }}) AS all_{{ part }}_usd,
    sumIf(unpriced_calls, {{ test }}) AS {{ part }}_unpriced{{ ',' if not loop.last }}
    {% endfor %}
FROM {{ cells(spend.kinds, spend.counts | join(' ') ~ ' spend_usd ' ~ spend.added | join('_usd ') ~ '_usd', keys,
    grades=uses('by.evaluation', 'by.grader'), rows=spend.rows(uses('by.model', 'by.kind', 'by.agent', 'by.tool'))) }} AS cell
{% if uses('by.reason') %}
-- Where a row of its own pays for a decision's calls, the reason is in the decision's row.
ANY LEFT JOIN (
    SELECT id AS paid_for, {{ telling_reason }} AS its_reason
    FROM {{ cells('decision', '', ['id'], only="NOT pays AND arrayExists(reason -> reason != '', reasons)") }}
) AS decision USING paid_for
{% endif %}
GROUP BY ALL
HAVING all_spend_usd != 0 OR all_{{ spend.counts | join(' + all_') }} != 0
ORDER BY all_spend_usd DESC, all_calls DESC,
    {% for name in columns | list + of_grades | list + ['reason'] if uses('by.' ~ name) %}by_{{ name }}, {% endfor %}by_labels
LIMIT {limit:UInt64}
