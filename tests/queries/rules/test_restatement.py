"""New prices, thresholds and sources are applied to the counted rows, and give what a fresh count gives."""

import pytest

from tests.oracle.config import Config
from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG
from tests.support.records import send
from tests.support.signoz import until

from .test_property import QUESTIONS, TOTALS, deliveries, mismatches

PRICES = CONFIG.files["prices.csv"].replace("zz-finch,0.15,0.6", "zz-unlisted,7,9").replace("2.5,10", "2,8")
NO_TRACE_IS_READ = """from truecount_queries.counting import extraction, record_table
extraction._read = record_table.RecordTable._read = None
"""

pytestmark = pytest.mark.heavy


def changed(*replacements):
    toml = CONFIG.toml
    for old, new in replacements:
        assert old in toml
        toml = toml.replace(old, new)
    return Config(toml, PRICES)


@pytest.mark.parametrize(
    ("config", "prelude"),
    [
        (changed(("stars = 3.5", "exact = 0.5"), ('tone = "ai_judge"', 'tone = "human"')), NO_TRACE_IS_READ),
        (changed(('mapped = "reality"', 'mapped = "ai_judge"')), NO_TRACE_IS_READ),
        (changed(('tone = "ai_judge"', 'exact = "math"')), ""),
    ],
    ids=["thresholds", "a source that becomes an opinion", "sources that need a recount"],
)
def test_a_new_configuration_gives_a_fresh_count(serve, config, prelude):
    service = serve(CONFIG.toml, CONFIG.files)
    records = [record for _, record in deliveries(5, count=230, readings=[1])[0]]
    for part in (records[::2], records[1::2]):
        send(service, part)
        before = service.data("spend")
    service.configure(config.toml, config.files)
    service.command[-1] = prelude + service.command[-1]
    service.restart()
    until(lambda: "recounting" not in service.warnings("spend"))
    assert service.data("spend") != before
    recount = Recount(records, config)
    for route, filters in TOTALS + QUESTIONS[::3]:
        assert not mismatches(service, recount, route, filters), (route, filters)
    service.command[-1] = service.command[-1].removeprefix(prelude)
    service.restart()
    # Rows from before the change are cancelled by rows from after it.
    graded = [record for record in records if hasattr(record, "ref")][:200]
    for span in graded:
        span.end += 1
        span.attributes = span.attributes | {"truecount.label.team": "green"}
    send(service, graded)
    service.data("spend")
    assert service.cli("verify").returncode == 0
