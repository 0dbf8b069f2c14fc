-- Each model on each type of decision: two queries for all, and one for a pair of models that have cases.
-- The statistics take {margin:Float64}.
{% include 'reports/sql/cases.v1.sql' %};
{% include 'reports/sql/coverage.v1.sql' %};
{% include 'reports/sql/pairs.v1.sql' %}
