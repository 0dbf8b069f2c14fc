-- These find a decision's log records, by trace or else by time. Older parts gain them as they are merged.
-- The first release's grants may not allow this.
{% if may_index %}
ALTER TABLE raw_logs
    ADD INDEX IF NOT EXISTS by_trace trace_id TYPE bloom_filter(0.002),
    ADD INDEX IF NOT EXISTS by_time if(timestamp = 0, observed_timestamp, timestamp) TYPE minmax;
{% endif %}
