-- A candidate against a baseline: three queries for each side, and one for both where they have cases.
-- The statistics take {margin:Float64}.
{% include 'sql/headline.v1.sql' %};
{% include 'sql/cases.v1.sql' %};
{% include 'sql/coverage.v1.sql' %};
{% include 'sql/pairs.v1.sql' %}
