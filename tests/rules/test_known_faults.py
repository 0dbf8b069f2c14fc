"""Ways in which cost trackers are known to miscount, each on the smallest traffic that shows it."""

import pytest

from .records import JSON, send

CHAT = {"op": "chat", "model": "zz-wren"}
RIGHT = {"evaluation": "answer", "source": "math", "label": "correct"}


def finding(service, name):
    return service.data("quality")[name]["count"]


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


@pytest.mark.parametrize(("outer_id", "inner_id"), [("r", "r"), ("r", None), (None, "r")])
def test_two_instrumentations_of_one_call_are_merged(service, case, expect, outer_id, inner_id):
    case.span("outer", **CHAT, id=outer_id, input=1000, output=10)
    case.span("inner", "outer", op="chat", id=inner_id, input=1000, cache_read=800)
    case.log(id="r", **RIGHT)
    send(service, case.records)
    expect("spend", calls=1, input_tokens=1000, output_tokens=10)
    expect("headline", decisions=1, spend_usd=0.00038)


def test_twins_that_differ_only_in_span_id_are_one_call(service, case, expect):
    for name in ("twin", "other twin"):
        case.span(name, "request", at=0, **CHAT, id="r", input=100, output=10)
    send(service, case.records)
    expect("spend", calls=1, spend_usd=0.0002)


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


def test_a_response_fetched_again_is_paid_once(service, case, expect):
    case.span("monday/call", **CHAT, id="resp-5f1c9a77e0b34d02", input=100, output=10)
    case.span("tuesday/fetch", at=86400, **CHAT, id="resp-5f1c9a77e0b34d02", input=100, output=10)
    send(service, case.records)
    expect("spend", calls=1, spend_usd=0.0002)


def test_cached_tokens_are_part_of_the_input(service, case, expect):
    case.span("call", **CHAT, input=1000, cache_read=800)
    send(service, case.records)
    expect("spend", input_tokens=1000, spend_usd=0.00028)


def test_reasoning_tokens_are_part_of_the_output(service, case, expect):
    case.span("call", **CHAT, input=100, output=1970, **{"gen_ai.usage.reasoning.output_tokens": 956})
    send(service, case.records)
    expect("spend", output_tokens=1970, spend_usd=0.0198)


@pytest.mark.parametrize("library_cost", [None, 0])
def test_a_model_with_no_price_is_unpriced_and_not_free(service, case, expect, library_cost):
    case.span("call", op="chat", model="zz-unlisted", input=100, output=10, library_cost=library_cost)
    case.log("call", **RIGHT)
    send(service, case.records)
    expect("spend", calls=1, unpriced_calls=1)
    expect("headline", decisions=1, unpriced=1, cost_per_correct_usd=None)
    warnings = service.get("headline", service=case.name)["warnings"]
    assert [warning["count"] for warning in warnings if warning["code"] == "unpriced"] == [1]


def test_a_model_priced_at_zero_is_free(service, case, expect):
    case.span("call", op="chat", model="zz-gratis", input=100, output=10)
    case.log("call", **RIGHT)
    send(service, case.records)
    expect("spend", calls=1, unpriced_calls=0)
    expect("headline", decisions=1, unpriced=0, cost_per_correct_usd=0)


def test_numbers_are_read_from_text_and_nonsense_keeps_its_span(service, case, expect):
    for number, tokens in enumerate(["120", 120.0, "n/a", -1, [1]]):
        case.span(f"call {number}", **CHAT, input=tokens)
        case.log(f"call {number}", evaluation="answer", source="math", value="1.0")
    send(service, case.records)
    expect("spend", calls=5, input_tokens=240, unpriced_calls=3)
    expect("headline", decisions=5, correct=5, unpriced=3, spend_usd=0.00024)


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


def test_sources_that_share_an_evaluation_name_keep_their_own_verdicts(service, case, expect):
    case.span("call", **CHAT, input=100)
    case.log("call", evaluation="correct", source="reality", value=0)
    case.log("call", evaluation="correct", source="ai_judge", value=1)
    send(service, case.records)
    expect("headline", {"source": "reality"}, decisions=1, correct=0)
    expect("agreement", {"a": "ai_judge", "b": "reality"}, both=0, only_a=1, only_b=0, neither=0)


def test_a_stream_without_usage_does_not_lower_the_average(service, case, expect):
    case.span("whole", **CHAT, id="a", input=1000)
    case.span("streamed", **CHAT, id="b")
    case.log(id="a", **RIGHT)
    case.log(id="b", **RIGHT)
    send(service, case.records)
    expect("headline", decisions=2, correct=2, unpriced=1, cost_per_correct_usd=0.001)


def test_a_zero_is_wrong_and_a_graders_error_is_no_verdict(service, case, expect):
    case.span("wrong", **CHAT, input=100)
    case.span("unchecked", **CHAT, input=200)
    case.log("wrong", evaluation="answer", source="math", value=0)
    case.log("unchecked", evaluation="answer", source="math", error="TimeoutError")
    send(service, case.records)
    expect("headline", decisions=1, correct=0)
    expect("spend", graded_usd=0.0001, ungraded_usd=0.0002)


def test_openinference_token_names_are_read_and_priced(service, case, expect):
    usage = {"llm.model_name": "zz-wren", "llm.token_count.prompt": 100, "llm.token_count.completion": 10}
    case.span("call", **usage)
    send(service, case.records)
    expect("spend", calls=1, input_tokens=100, output_tokens=10, spend_usd=0.0002)
