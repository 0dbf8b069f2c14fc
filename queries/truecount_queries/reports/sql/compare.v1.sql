-- A candidate against a baseline: one query for each side, and the others where they have cases.
-- The statistics take {margin:Float64}.
{% include 'reports/sql/evidence.v1.sql' %};
{% include 'reports/sql/cases.v1.sql' %};
{% include 'reports/sql/trials.v1.sql' %};
{% include 'reports/sql/case_trials.v1.sql' %};
{% include 'reports/sql/pairs.v1.sql' %}
