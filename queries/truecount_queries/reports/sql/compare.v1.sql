-- A candidate against a baseline: three queries for each side, and two more where they have cases.
-- The statistics take {margin:Float64}.
{% include 'reports/sql/headline.v1.sql' %};
{% include 'reports/sql/cases.v1.sql' %};
{% include 'reports/sql/coverage.v1.sql' %};
{% include 'reports/sql/trials.v1.sql' %};
{% include 'reports/sql/pairs.v1.sql' %}
