-- The candidate queue: two queries, whose sums go to the ranking.
{% include 'sql/clusters.v1.sql' %};
{% include 'sql/graded.v1.sql' %}
