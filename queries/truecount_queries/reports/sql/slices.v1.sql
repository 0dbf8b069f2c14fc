{% from 'macros/headline.sql' import counted with context %}
{% from 'macros/slices.sql' import signed_decisions with context %}
{% set keyed = [] %}
{% for dimension in dimensions if uses('by.' ~ dimension.name) %}{% set _ = keyed.append(dimension) %}{% endfor %}
{% macro value_of(key) -%}
    {% for its in keyed %}if({{ key }} = '{{ its.name }}', toString({{ its.column }}), {% endfor -%}
    {{ 'labels[substring(%s, 7)]' % key if uses('by.label') else "''" }}{{ ')' * keyed | length }}
{%- endmacro %}
{% if general %}
{% set values = 'arrayMap(key -> %s, {by:Array(String)})' % value_of('key') %}
{% else %}
{% set values %}CAST([{% for at in range(1, 1 + key_count | int) %}{{ value_of('{by:Array(String)}[%d]' % at) }}{{ ', ' if not loop.last }}{% endfor %}], 'Array(String)'){% endset %}
{% endif %}
-- Each slice's decisions and their cost, with each model's calls, cost and usage. A further row has all decisions.
SELECT
    is_whole, if(is_whole, [], its_values) AS slice,
    sum(size * sign) AS decisions, sum(passed * sign) AS correct, correct / nullIf(decisions, 0) AS correct_rate,
    sum(usd) AS spend, sumIf(size * sign, NOT is_priced) AS unpriced_decisions, sumIf(passed * sign, is_priced) AS priced_correct,
    toFloat64(spend) / nullIf(priced_correct, 0) AS cost_per_correct_usd,
    sumIf(calls * sign, is_priced AND form = 'cache_hit') AS cache_hits,
    groupArrayIf((call_model, price_name, has_usage, calls * sign, calls_usd * sign, arrayMap(count -> count * sign, usage)),
        is_priced AND is_paid AND NOT is_whole) AS models
FROM (
    -- A row for each call, of which the first also stands for its decision.
    WITH
        nth <= 1 AS is_first,
        -- An episode that states less than its calls' cost lowers each in proportion. If it states more,
        -- its calls of unknown cost share the rest, and if it has none, the rest is another cost.
        ifNull(its_cost * scale, of_each_unknown) AS call_usd
    SELECT
        any(slice_values) AS its_values, CAST(any(its_model), 'String') AS call_model, CAST(any(its_price_name), 'String') AS price_name,
        sign, is_priced, form, form = 'call' OR call_usd > 0 AS is_paid, arraySum(parts) > 0 AS has_usage,
        countIf(is_first) AS size, countIf(is_first AND is_correct) AS passed, sumIf(cost_usd, is_first) AS usd,
        count() AS calls, sumKahan(call_usd) AS calls_usd, sumForEach(parts) AS usage
    FROM (
        WITH
            {{ counted() }},
            arraySum(its -> ifNull(its, 0), call_costs) AS known_usd,
            greatest(abs(toFloat64(cost_usd)) - toFloat64(arraySum(its -> ifNull(its, 0), other_costs)), 0) AS models_usd
        SELECT
            {{ values }} AS slice_values, cityHash64(slice_values) AS slice_hash,
            sign, cost_usd, is_correct, unpriced = 0 AS is_priced, item_models, item_price_names, item_forms, item_parts,
            CAST(item_costs, 'Array(Nullable(Float64))') AS call_costs,
            if(known_usd > models_usd, models_usd / known_usd, 1) AS scale,
            greatest(models_usd - known_usd, 0) / arrayCount(its -> its IS NULL, call_costs) AS of_each_unknown
        FROM {{ signed_decisions() }}
        WHERE counted
    )
    LEFT ARRAY JOIN item_models AS its_model, item_price_names AS its_price_name, item_forms AS form, item_parts AS parts,
        call_costs AS its_cost, arrayEnumerate(item_forms) AS nth
    -- Numbers are much quicker to group by than text.
    GROUP BY slice_hash + cityHash64(its_model) + xxHash64(its_price_name), sign, is_priced, form, is_paid, has_usage
)
ARRAY JOIN [true, false] AS is_whole
GROUP BY is_whole, slice
HAVING decisions != 0
ORDER BY is_whole DESC
LIMIT {limit:UInt64}
