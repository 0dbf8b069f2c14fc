-- The loop's measures: the cases' runs, the promoted clusters, and one query for each one's fix.
{% include 'sql/case_runs.v1.sql' %};
{% include 'sql/clusters.v1.sql' %};
{% include 'sql/fix.v1.sql' %}
