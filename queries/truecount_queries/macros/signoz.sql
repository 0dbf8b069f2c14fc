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
