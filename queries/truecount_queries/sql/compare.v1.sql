-- A candidate against a baseline: three queries for each side, and two more where they have cases.
-- The statistics take {margin:Float64}.
{% include 'sql/headline.v1.sql' %};
{% include 'sql/cases.v1.sql' %};
{% include 'sql/coverage.v1.sql' %};
{% include 'sql/trials.v1.sql' %};
{% include 'sql/pairs.v1.sql' %}
