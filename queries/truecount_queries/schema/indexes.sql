-- Raw rows lie in the order of their arrival. These find recent ones for a grader, and a decision's log records.
-- Older parts gain them as they are merged.
ALTER TABLE raw_spans ADD INDEX IF NOT EXISTS by_time timestamp TYPE minmax;
ALTER TABLE raw_logs
    ADD INDEX IF NOT EXISTS by_trace trace_id TYPE bloom_filter(0.002),
    ADD INDEX IF NOT EXISTS by_time if(timestamp = 0, observed_timestamp, timestamp) TYPE minmax;
