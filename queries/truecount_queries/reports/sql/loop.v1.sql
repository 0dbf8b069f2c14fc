-- The loop's measures: the cases' runs, the promoted clusters, and one query for each one's fix.
{% include 'reports/sql/case_runs.v1.sql' %};
{% include 'reports/sql/clusters.v1.sql' %};
{% include 'reports/sql/fix.v1.sql' %}
