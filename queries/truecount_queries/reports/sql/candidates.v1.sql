-- The candidate queue: two queries, whose sums go to the ranking.
{% include 'reports/sql/graded.v1.sql' %};
{% include 'reports/sql/clusters.v1.sql' %}
