-- Cascades of models: how much there is and what its checkers spent, and then each model's trials of each case.
-- The statistics take {false_pass_rate:Float64}, {checker_cost:Nullable(Float64)}, {max_models:UInt8} and {min_cases:Nullable(UInt32)}.
{% include 'reports/sql/checked.v1.sql' %};
{% include 'reports/sql/attempts.v1.sql' %}
