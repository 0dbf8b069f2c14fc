"""What SigNoz changes in a row is marked where it can be seen, and never makes a call cheaper."""

import math

import pytest

from tests.support.records import Case, send

pytestmark = pytest.mark.slow

CHAT = {"op": "chat", "model": "gpt-4o-mini"}
PASS = {"evaluation": "exact", "source": "math", "label": "pass"}
MARKS = """
SELECT name, attributes_string['truecount.altered'] AS mark FROM {db}.raw_spans WHERE mark != ''
UNION ALL
SELECT 'log', attributes_string['truecount.altered'] AS mark FROM {db}.raw_logs WHERE mark != ''
"""


def test_a_call_that_lost_a_count_is_marked_and_unpriced(pulling):
    pulled, case, whole = pulling(), Case("lost"), Case("whole")
    case.span("a/no output", input=1000, output=math.nan, **CHAT, **PASS)
    case.span("b/no input", input=math.inf, output=50, **CHAT, **PASS)
    whole.span("a/both", input=1000, output=0, **CHAT)
    whole.span("b/text", input=1000, output="50", **CHAT)
    whole.span("c/costed", input=1000, cost=0.5, **CHAT)
    whole.span("d/failed", input=1000, failed=True, **CHAT)
    whole.span("e/embedding", input=1000, op="embeddings", model="text-embedding-3-small")
    whole.span("f/by its model", input=1000, model="text-embedding-3-small")
    send(pulled, case.records + whole.records)

    lost = pulled.data("headline", service="lost")
    assert (lost["decisions"], lost["unpriced"], lost["cost_per_correct_usd"]) == (2, 2, None)
    assert pulled.data("spend", service="whole")["unpriced_calls"] == 0
    assert dict(pulled.query(MARKS)) == {"a/no output": "missing_tokens", "b/no input": "missing_tokens"}


def test_a_key_that_may_have_been_rounded_is_marked_and_its_row_copied_once(pulling):
    pulled = pulling(config='[attributes]\n"order.id" = "key"')
    row = {"ts_bucket_start": 1772452800, "timestamp": "1772452801.5", "trace_id": "a1" * 16}
    numbers = {
        "key": {"truecount.key": 2**53 + 1},
        "negative": {"truecount.key": -(2**53)},
        "own": {"order.id": 2**60},
        "exact": {"truecount.key": 2**53 - 1},
        "not read": {"started.ns": 2**60},
    }
    spans = [
        row
        | {"name": name, "span_id": f"{n:016x}", "attributes_number": stated | {"augmentloop.cost.usd": 1}}
        for n, (name, stated) in enumerate(numbers.items(), 1)
    ]
    grade = {"attributes_string": {"gen_ai.evaluation.name": "paid"}, "attributes_number": numbers["key"]}
    for copy in range(2):
        pulled.signoz.insert("traces", spans)
        pulled.signoz.insert("logs", [row | grade | {"timestamp": 1772452801 * 10**9, "id": str(copy)}])
        pulled.signoz.wait_until_pulled(pulled.database)
        assert sorted(pulled.query(MARKS)) == [
            (name, "rounded_key") for name in ("key", "log", "negative", "own")
        ]


@pytest.mark.parametrize("name", ["truecount.key", "gen_ai.response.id"])
def test_a_rounded_id_joins_nothing(pulling, name):
    pulled, apart, together, text = pulling(), Case("apart"), Case("together"), Case("text")
    # As SigNoz keeps both 2^60 and 2^60 + 1.
    rounded = {name: float(2**60)}
    for trace in "ab":
        apart.span(f"{trace}/call", op="chat", cost=1, **rounded)
        apart.log(**PASS, **rounded)
        together.span(f"{trace}/call", op="chat", cost=1, **rounded)
        together.span(f"{trace}/by another library", f"{trace}/call", op="chat", cost=1, **rounded)
        together.log(f"{trace}/call", **PASS, **rounded)
    together.span("c/graded call", op="chat", cost=1, **PASS, **rounded)
    exact = {name: str(2**60 + 1), "truecount.label.account": float(2**60)}
    text.span("call", op="chat", cost=1, **exact)
    text.log(**PASS, **exact)
    send(pulled, apart.records + together.records + text.records)

    assert pulled.data("headline", service="apart")["decisions"] == 0
    assert pulled.data("spend", service="apart")["spend_usd"] == 2
    assert pulled.data("quality", service="apart")["unmatched_grades"]["count"] == 2
    assert pulled.service.warnings("spend", service="apart")["altered_by_signoz"] == 4
    for case, calls in ((together, 3), (text, 1)):
        headline = pulled.data("headline", service=case.name)
        assert (headline["decisions"], headline["correct"], headline["spend_usd"]) == (calls, calls, calls)
