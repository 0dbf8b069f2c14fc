"""The rows that SigNoz's own exporters wrote count as the requests that they came from do."""

import gzip
import json

import pytest

from tests.queries.pull.test_pull import SOURCES
from tests.support.service import shared
from tests.support.signoz import SigNoz

pytestmark = pytest.mark.heavy


def test_they_give_the_same_answers_and_instrumentations_as_the_requests(pulling, serve, clickhouse):
    signoz, rows = SigNoz(clickhouse.client), shared("data/signoz-run/rows")
    for signal, pattern in (("traces", "*.spans.jsonl.gz"), ("logs", "*.logs.jsonl.gz")):
        lines = [
            line for path in rows.glob(pattern) for line in gzip.decompress(path.read_bytes()).splitlines()
        ]
        signoz.insert(signal, map(json.loads, lines))
    pulled = pulling(signoz, SOURCES)
    direct = serve(SOURCES, flags=["--clickhouse-url", clickhouse.url, "--database", "direct"])
    direct.send_files([*shared("data/gradebook-run").glob("otlp/0*"), *shared("data/emitters").glob("*/0*")])

    headline = pulled.data("headline", service="toy-world")
    assert (headline["correct"], headline["decisions"]) == (268, 420)
    assert headline["spend_usd"] == pytest.approx(0.403804, abs=1e-6)
    by = "service,decision_type,model"
    questions = [("breakdown", {"by": by, "source": source}) for source in ("math", "reality")]
    for route, filters in [*questions, *((route, {}) for route in ("spend", "correction", "agreement"))]:
        assert pulled.data(route, **filters) == direct.data(route, **filters), route

    scopes = "SELECT DISTINCT trace_id, span_id, scope_name FROM {}.raw_spans"
    copied = set(pulled.query(scopes.format("{db}")))
    assert copied <= set(pulled.query(scopes.format("direct")))
    assert {"gradebook", "litellm", "openinference.instrumentation.openai"} <= {name for *_, name in copied}
    assert (
        pulled.query("SELECT name FROM {db}.raw_spans WHERE attributes_string['truecount.altered'] != ''")
        == []
    )
