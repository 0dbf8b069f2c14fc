{% from 'macros/bills.sql' import billed_calls with context %}
SELECT
    billed_day, billed_provider, billed_account, billed_model, billed_model_id,
    count(), sum(billed_usd), sum(billed_rounding), sum(billed_input_tokens), sum(billed_output_tokens)
FROM {{ billed_calls('day BETWEEN {first:Date32} AND {last:Date32}') }}
GROUP BY ALL
