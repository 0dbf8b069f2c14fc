{% from 'macros/log_time.sql' import log_time %}
-- Raw rows lie in the order of their arrival, so without these a search for recent ones reads all history.
ALTER TABLE raw_spans ADD INDEX IF NOT EXISTS by_time timestamp TYPE minmax;
ALTER TABLE raw_logs ADD INDEX IF NOT EXISTS by_time {{ log_time }} TYPE minmax;
