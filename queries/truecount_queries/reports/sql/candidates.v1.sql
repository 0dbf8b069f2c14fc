-- The candidate queue: three queries, whose results go to the ranking.
{% include 'reports/sql/recent.v1.sql' %};
{% include 'reports/sql/graded.v1.sql' %};
{% include 'reports/sql/clusters.v1.sql' %}
