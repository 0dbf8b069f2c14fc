{# When a raw log record happened, to the second. A query can use the index `by_time` only in just these words. #}
{% set log_time = "toDateTime(intDiv(if(timestamp = 0, observed_timestamp, timestamp), 1000000000), 'UTC')" %}
