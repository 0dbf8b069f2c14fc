"""Ways in which cost trackers are known to miscount, each on the smallest traffic that shows it."""

import pytest

from tests.support.records import JSON, send

from .examples import Examples

pytestmark = pytest.mark.slow

CHAT = {"op": "chat", "model": "zz-wren"}
RIGHT = {"evaluation": "answer", "source": "math", "label": "correct"}
EXAMPLES = Examples()


def finding(service, name):
    return service.data("quality")[name]["count"]


@EXAMPLES.each(("r", "r"), ("r", None), (None, "r"))
def two_instrumentations_of_one_call_are_merged(case, outer_id, inner_id):
    case.span("outer", **CHAT, id=outer_id, input=1000, output=10)
    case.span("inner", "outer", op="chat", id=inner_id, input=1000, cache_read=800)
    case.log(id="r", **RIGHT)
    case.expect("spend", calls=1, input_tokens=1000, output_tokens=10)
    case.expect("headline", decisions=1, spend_usd=0.00038)


@EXAMPLES.add
def twins_that_differ_only_in_span_id_are_one_call(case):
    for name in ("twin", "other twin"):
        case.span(name, "request", at=0, **CHAT, id="r", input=100, output=10)
    case.expect("spend", calls=1, spend_usd=0.0002)


@EXAMPLES.add
def a_response_fetched_again_is_paid_once(case):
    case.span("monday/call", **CHAT, id="resp-5f1c9a77e0b34d02", input=100, output=10)
    case.span("tuesday/fetch", at=86400, **CHAT, id="resp-5f1c9a77e0b34d02", input=100, output=10)
    case.expect("spend", calls=1, spend_usd=0.0002)


@EXAMPLES.add
def cached_tokens_are_part_of_the_input(case):
    case.span("call", **CHAT, input=1000, cache_read=800)
    case.expect("spend", input_tokens=1000, spend_usd=0.00028)


@EXAMPLES.add
def reasoning_tokens_are_part_of_the_output(case):
    case.span("call", **CHAT, input=100, output=1970, **{"gen_ai.usage.reasoning.output_tokens": 956})
    case.expect("spend", output_tokens=1970, spend_usd=0.0198)


@EXAMPLES.add
def a_model_priced_at_zero_is_free(case):
    case.span("call", op="chat", model="zz-gratis", input=100, output=10)
    case.log("call", **RIGHT)
    case.expect("spend", calls=1, unpriced_calls=0)
    case.expect("headline", decisions=1, unpriced=0, cost_per_correct_usd=0)


@EXAMPLES.add
def numbers_are_read_from_text_and_nonsense_keeps_its_span(case):
    for number, tokens in enumerate(["120", 120.0, "n/a", -1, [1]]):
        case.span(f"call {number}", **CHAT, input=tokens)
        case.log(f"call {number}", evaluation="answer", source="math", value="1.0")
    case.expect("spend", calls=5, input_tokens=240, unpriced_calls=3)
    case.expect("headline", decisions=5, correct=5, unpriced=3, spend_usd=0.00024)


@EXAMPLES.add
def sources_that_share_an_evaluation_name_keep_their_own_verdicts(case):
    case.span("call", **CHAT, input=100)
    case.log("call", evaluation="correct", source="reality", value=0)
    case.log("call", evaluation="correct", source="ai_judge", value=1)
    case.expect("headline", {"source": "reality"}, decisions=1, correct=0)
    case.expect("agreement", {"a": "ai_judge", "b": "reality"}, both=0, only_a=1, only_b=0, neither=0)


@EXAMPLES.add
def a_stream_without_usage_does_not_lower_the_average(case):
    case.span("whole", **CHAT, id="a", input=1000)
    case.span("streamed", **CHAT, id="b")
    case.log(id="a", **RIGHT)
    case.log(id="b", **RIGHT)
    case.expect("headline", decisions=2, correct=2, unpriced=1, cost_per_correct_usd=0.001)


@EXAMPLES.add
def a_zero_is_wrong_and_a_graders_error_is_no_verdict(case):
    case.span("wrong", **CHAT, input=100)
    case.span("unchecked", **CHAT, input=200)
    case.log("wrong", evaluation="answer", source="math", value=0)
    case.log("unchecked", evaluation="answer", source="math", error="TimeoutError")
    case.expect("headline", decisions=1, correct=0)
    case.expect("spend", graded_usd=0.0001, ungraded_usd=0.0002)


@EXAMPLES.add
def openinference_token_names_are_read_and_priced(case):
    usage = {"llm.model_name": "zz-wren", "llm.token_count.prompt": 100, "llm.token_count.completion": 10}
    case.span("call", **usage)
    case.expect("spend", calls=1, input_tokens=100, output_tokens=10, spend_usd=0.0002)


@pytest.fixture(scope="module")
def sent(service):
    EXAMPLES.send(service)
    return service


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_service_avoids_the_fault(sent, name):
    EXAMPLES[name].check(sent)


@pytest.mark.parametrize("order", [1, -1], ids=["agent first", "agent last"])
def test_an_agent_that_repeats_its_calls_usage_adds_nothing(service, case, expect, order):
    case.span("agent", op="invoke_agent", model="zz-wren", input=300, output=30)
    case.span("loop", "agent")
    case.span("plan", "loop", **CHAT, input=100, output=10)
    case.span("answer", "loop", **CHAT, input=200, output=20)
    for record in case.records[::order]:
        send(service, [record])
        service.get("spend")
    expect("spend", calls=2, input_tokens=300, output_tokens=30, spend_usd=0.0006)


def test_a_body_sent_again_changes_nothing(service, case, expect):
    for name in ("first", "second"):
        case.span(name, **CHAT, input=100, output=10)
        case.log(name, **RIGHT, grader_cost=0.01)

    def counted_once():
        expect("spend", calls=2, input_tokens=200, graded_usd=0.0004, grader_usd=0.02)
        expect("headline", decisions=2, correct=2, spend_usd=0.0004)

    send(service, case.records)
    counted_once()
    for record in reversed(case.records):
        send(service, [record], JSON)
    counted_once()
    service.restart()
    send(service, case.records)
    counted_once()


def test_a_recurring_id_hides_no_call(service, case, expect):
    unmatched, shared = finding(service, "unmatched_grades"), finding(service, "shared_ids")
    for trace, tokens in enumerate((100, 200, 300)):
        case.span(f"{trace}/call", **CHAT, id="chatcmpl-7", input=tokens)
    case.log(id="chatcmpl-7", **RIGHT)
    send(service, case.records)
    expect("spend", calls=3, input_tokens=600, graded_usd=0)
    expect("headline", decisions=0)
    assert finding(service, "unmatched_grades") == unmatched + 1
    assert finding(service, "shared_ids") == shared + 1


@pytest.mark.parametrize("library_cost", [None, 0])
def test_a_model_with_no_price_is_unpriced_and_not_free(service, case, expect, library_cost):
    case.span("call", op="chat", model="zz-unlisted", input=100, output=10, library_cost=library_cost)
    case.log("call", **RIGHT)
    send(service, case.records)
    expect("spend", calls=1, unpriced_calls=1)
    expect("headline", decisions=1, unpriced=1, cost_per_correct_usd=None)
    warnings = service.get("headline", service=case.name)["warnings"]
    assert [warning["count"] for warning in warnings if warning["code"] == "unpriced"] == [1]


def test_a_grade_waits_for_its_call_across_a_restart(service, case, expect):
    unmatched = finding(service, "unmatched_grades")
    call = case.span("call", **CHAT, id="r", input=100)
    send(service, [case.log(id="r", **RIGHT)])
    expect("headline", decisions=0)
    assert finding(service, "unmatched_grades") == unmatched + 1
    service.restart()
    send(service, [call])
    expect("headline", decisions=1, correct=1, spend_usd=0.0001)
    assert finding(service, "unmatched_grades") == unmatched


def test_one_grade_on_two_carriers_is_one_verdict(service, case, expect):
    duplicates = finding(service, "duplicate_grades")
    case.span("call", **CHAT, id="r", input=100)
    case.event("call", id="r", **RIGHT)
    case.log("call", id="r", **RIGHT)
    send(service, case.records)
    expect("headline", decisions=1, correct=1, spend_usd=0.0001)
    assert finding(service, "duplicate_grades") == duplicates + 1
