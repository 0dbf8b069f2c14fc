{% from 'macros/filters.sql' import conditions, regraded with context %}
{% from 'macros/headline.sql' import counted with context %}
{% set keyed = [] %}
{% for dimension in dimensions if uses('by.' ~ dimension.name) %}{% set _ = keyed.append(dimension) %}{% endfor %}
{% set columns = keyed | map(attribute='column') | list + ['by_labels'] %}
{% set sums = ['size', 'passed', 'lacking', 'priced_passed', 'usd', 'squares', 'hits'] %}
-- Each slice's decisions and their cost, with each model's calls, cost and usage, by each of some groupings.
SELECT
    grouped_by, slice,
    sum(size) AS decisions, sum(passed) AS correct, correct / nullIf(decisions, 0) AS correct_rate,
    sum(usd) AS spend, sum(lacking) AS unpriced_decisions, sum(priced_passed) AS priced_correct,
    toFloat64(spend) / nullIf(priced_correct, 0) AS cost_per_correct_usd,
    sum(squares) AS spend_squares, sum(hits) AS cache_hits,
    groupArrayIf((call_model, price_name, has_usage, paid_calls, calls_usd, usage), paid_calls != 0) AS models
FROM (
    SELECT
        grouped_by,
        arrayMap(key -> {% for its in keyed %}if(key = '{{ its.name }}', toString({{ its.column }}), {% endfor -%}
            by_labels[indexOf({by:Array(String)}, key)]{{ ')' * keyed | length }}, grouped_by) AS slice,
        call_model, price_name, has_usage,
        {% for name in sums + ['paid_calls', 'calls_usd'] %}sum(cell.{{ name }} * sign) AS {{ name }}, {% endfor %}

        sumForEach(arrayMap(count -> count * sign, cell.usage)) AS usage
    FROM (
        -- A row for each call, of which the first also stands for its decision.
        WITH nth <= 1 AS is_first, is_priced AND (form = 'call' OR call_usd > 0) AS is_paid
        SELECT
            {{ columns | join(', ') }}, sign, call_model, price_name, is_paid AND arraySum(parts) > 0 AS has_usage,
            countIf(is_first) AS size, countIf(is_first AND is_correct) AS passed,
            countIf(is_first AND NOT is_priced) AS lacking, countIf(is_first AND is_correct AND is_priced) AS priced_passed,
            sumIf(cost_usd, is_first) * sign AS usd, sumIf(whole_usd * whole_usd, is_first) AS squares,
            countIf(is_priced AND form = 'cache_hit') AS hits,
            countIf(is_paid) AS paid_calls, sumKahanIf(call_usd, is_paid) AS calls_usd, sumForEachIf(parts, is_paid) AS usage
        FROM (
            WITH
                {{ counted() }},
                arrayMap(its -> toFloat64(ifNull(its, 0)), item_costs) AS known_costs,
                arraySum(known_costs) AS known_usd,
                greatest(whole_usd - arraySum(its -> toFloat64(ifNull(its, 0)), other_costs), 0) AS models_usd
            SELECT
                {% for its in keyed %}{{ its.column }}, {% endfor %}

                {% if uses('by.label') %}
                arrayMap(name -> if(startsWith(name, 'label.'), labels[substring(name, 7)], ''), {by:Array(String)})
                {%- else %}['']{% endif %} AS by_labels,
                sign, cost_usd, abs(toFloat64(cost_usd)) AS whole_usd, is_correct, unpriced = 0 AS is_priced,
                item_models, item_price_names, item_forms, item_parts,
                -- An episode that states less than its calls' cost lowers each in proportion. If it states more,
                -- its calls of unknown cost share the rest, and if it has none, the rest is another cost.
                arrayMap((known, its) -> if(its IS NULL, greatest(models_usd - known_usd, 0) / countEqual(item_costs, NULL),
                    if(known_usd > models_usd, known * models_usd / known_usd, known)), known_costs, item_costs) AS call_costs
            FROM {% call(_) regraded(false) %}SELECT * FROM counted_v1 WHERE kind = 'decision'
{{ conditions() }}
            {% endcall %}

            WHERE counted
        )
        LEFT ARRAY JOIN item_models AS call_model, item_price_names AS price_name, item_forms AS form, item_parts AS parts,
            call_costs AS call_usd, arrayEnumerate(item_forms) AS nth
        GROUP BY {{ columns | join(', ') }}, sign, call_model, price_name, has_usage
    ) AS cell
    ARRAY JOIN {groupings:Array(Array(String))} AS grouped_by
    GROUP BY grouped_by, slice, call_model, price_name, has_usage
)
GROUP BY grouped_by, slice
HAVING decisions != 0
LIMIT {limit:UInt64} BY grouped_by
