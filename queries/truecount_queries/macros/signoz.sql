{# SigNoz's tables, and the rows in them that a pull looks at. #}
{% set tables = signoz_tables %}

{# Ten seconds of event time. #}
{% macro slice(signal) -%}
    intDiv({{ 'toUnixTimestamp64Nano(timestamp)' if signal == 'spans' else 'timestamp' }}, 10000000000)
{%- endmacro %}

{% macro changed(signal) -%}
    {{ tables[signal] }} PREWHERE ts_bucket_start IN {buckets:Array(UInt64)}
    {%- if uses('slices') %} AND {{ slice(signal) }} IN {slices:Array(Int64)}{% endif %}
{%- endmacro %}

{% macro states(fields) -%}
    {% set names = "['%s']" % attribute_names(*fields.split()) | join("', '") %}
    (hasAny(mapKeys(attributes_string), {{ names }}) OR hasAny(mapKeys(attributes_number), {{ names }})
        OR hasAny(mapKeys(attributes_bool), {{ names }}))
{%- endmacro %}

{# A retried export differs in its ids and insert times alone, so it has the same digest. Never 0. #}
{% macro digest(columns) -%}
    bitOr(1, sipHash64({{ columns }}, toString(mapSort(attributes_string)), toString(mapSort(attributes_number)),
        toString(mapSort(attributes_bool)), toString(mapSort(resources_string))))
{%- endmacro %}

{% macro among(map, fields) -%}
    mapFilter((name, _) -> name IN ('{{ attribute_names(*fields.split()) | join("', '") }}'), {{ map }})
{%- endmacro %}

{# SigNoz keeps every number as a Float64, which holds whole numbers exactly only below 2^53. #}
{% macro has_rounded_key() -%}
    {% set ids = attribute_names('key', 'conversation', 'response_id', 'case', 'run') | join("', '") %}
    mapExists((name, value) -> abs(value) >= {{ 2 ** 53 }} AND isFinite(value) AND (name IN ('{{ ids }}')
        OR startsWith(name, '{{ dialects.LABEL_PREFIX }}') OR has({own_names:Array(String)}, name)), attributes_number)
{%- endmacro %}

{# SigNoz drops a span's NaN or infinite attribute, and leaves no mark. But a call that answered has two counts of
   tokens, so one alone shows the loss. Embedding, ranking and deciding have no output, a stated cost needs no tokens,
   and a total gives the output. #}
{% macro lacks_a_count() -%}
    {% set descriptions = among('attributes_string', 'operation span_kind request_model response_model') %}
    ({{ states('input_tokens') }} != {{ states('output_tokens') }} AND status_code != 2
        AND NOT mapExists((_, usd) -> usd > 0, {{ among('attributes_number', 'stated_cost reported_cost') }})
        AND NOT ({{ states('input_tokens') }} AND {{ states('total_tokens') }})
        AND NOT mapExists((_, text) -> match(text, '(?i)embed|rerank|^decision$'), {{ descriptions }}))
{%- endmacro %}

{# A row's text attributes, with the signs that SigNoz altered it. A call with no input count is unpriced as it is.
   One with no output count would be priced on its input alone, so that count is put back as unreadable text. #}
{% macro marked_attributes(signal) -%}
    mapUpdate(CAST(attributes_string, 'Map(String, String)'), mapFilter((_, value) -> value != '', map(
    {% if signal == 'spans' %}
        '{{ attribute_names('output_tokens') | first }}',
        if({{ lacks_a_count() }} AND {{ states('input_tokens') }}, 'NaN', ''),
        'truecount.altered', multiIf({{ has_rounded_key() }}, 'rounded_key', {{ lacks_a_count() }}, 'missing_tokens', '')
    {% else %}
        'truecount.altered', if({{ has_rounded_key() }}, 'rounded_key', '')
    {% endif %}
    )))
{%- endmacro %}

{# Numbers the rows into batches that one round can take. #}
{% macro batch() -%}
    {writer:String}, {first_seq:UInt64} + intDiv(rowNumberInAllBlocks(), {batch_rows:UInt64})
{%- endmacro %}

{# Left alone, ClickHouse gathers a million rows before it writes any. And to use SigNoz's index of traces it
   makes a filter of 10 KB for each one that is sought, though so many would be found in every granule. #}
{% macro in_little_memory() -%}
    SETTINGS max_block_size = 8192, min_insert_block_size_rows = 30000, min_insert_block_size_bytes = 32000000,
        max_insert_threads = 1, use_index_for_in_with_subqueries_max_values = 10000
{%- endmacro %}
