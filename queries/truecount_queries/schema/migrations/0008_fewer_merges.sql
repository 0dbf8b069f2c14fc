-- Each request adds a part to these tables. Left alone, ClickHouse merges at nearly every other one,
-- and that writes more than the requests do. The first release's grants may not allow this.
{% if may_set %}
{% for table in ['raw_spans', 'raw_logs', 'inbox', 'records'] %}
ALTER TABLE {{ table }} MODIFY SETTING min_parts_to_merge_at_once = 24;
{% endfor %}
{% endif %}
