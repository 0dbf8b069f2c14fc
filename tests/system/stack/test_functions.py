"""The function that SigNoz's percentiles need gives Prometheus's estimates."""

import math

import pytest

from tests.support.paths import ROOT

pytestmark = pytest.mark.slow

BOUNDS = ["0.1", "0.2", "1", "+Inf"]
# SigNoz calls it in this way.
QUERY = """
SELECT histogramQuantile(arrayMap(x -> toFloat64(x), groupArray(le)), groupArray(value), {share:.3f}) AS q
FROM (
    SELECT le, value, ts FROM numbers(1)
    ARRAY JOIN {bounds} AS le, CAST({counts}, 'Array(Float64)') AS value
    ARRAY JOIN [1, 2] AS ts
)
GROUP BY ts
"""


@pytest.fixture(scope="module")
def client(clickhouse):
    for _ in range(2):  # It runs at each start of the stack.
        clickhouse.client.command((ROOT / "signoz/functions.sql").read_text())
    return clickhouse.client


@pytest.mark.parametrize(
    ("bounds", "counts", "share", "expected"),
    [
        (BOUNDS, [50, 70, 110, 120], 0.2, 0.048),
        (BOUNDS, [50, 70, 110, 120], 0.5, 0.15),
        (BOUNDS, [50, 70, 110, 120], 0.8, 0.72),
        (BOUNDS[::-1], [120, 110, 70, 50], 0.8, 0.72),
        (BOUNDS, [50, 70, 110, 120], 0.99, 1),
        (BOUNDS, [50, 40, 110, 120], 0.5, 0.2 + 0.8 * 10 / 60),
        (["-0.2", "-0.1", "0.3", "+Inf"], [10, 20, 20, 30], 0.2, -0.2),
        (["-0.2", "-0.1", "0.3", "+Inf"], [10, 20, 20, 30], 0.5, -0.15),
        (BOUNDS, [0, 0, 0, 0], 0.5, math.nan),
        (BOUNDS[:3], [50, 70, 110], 0.5, math.nan),
        (["+Inf"], [5], 0.5, math.nan),
    ],
)
def test_histogram_quantile(client, bounds, counts, share, expected):
    rows = client.query(QUERY.format(bounds=bounds, counts=counts, share=share)).result_rows
    assert [value for (value,) in rows] == pytest.approx([expected] * 2, nan_ok=True)
