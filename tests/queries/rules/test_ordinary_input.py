"""Ordinary traffic that version 1 of the rules counted wrongly, in the names that its libraries use."""

import json

import pytest

from tests.support.records import Case, send

from .examples import Examples

EXAMPLES = Examples()
MATH = {"evaluation": "check", "source": "math"}
CENT = {"op": "chat", "model": "zz-wren", "input": 5000, "output": 500}


@EXAMPLES.add
def claude_with_prompt_caching_through_the_vercel_sdk(case):
    for input, written, read in ((50, 20_000, 0), (10, 0, 20_000)):
        cache = {"cache_creation_input_tokens": written, "cache_read_input_tokens": read}
        metadata = {"anthropic": {"usage": {"input_tokens": input, "output_tokens": 100, **cache}}}
        stated = {
            "ai.model.provider": "anthropic.messages",
            "ai.response.providerMetadata": json.dumps(metadata),
        }
        case.span(f"{input}/generate", model="claude-sonnet-4-6", input=input, output=100, **stated)
    case.expect("spend", calls=2, spend_usd=0.08418)


@EXAMPLES.add
def cache_writes_that_only_the_metadata_states(case):
    stated = {"ai.response.providerMetadata": json.dumps({"anthropic": {"cacheCreationInputTokens": 20_000}})}
    case.span("generate", model="claude-sonnet-4-6", input=50, output=100, **stated)
    case.expect("spend", spend_usd=0.07665)


@EXAMPLES.add
def a_check_on_a_tool_where_every_span_names_the_conversation(case):
    for turn, label in enumerate(("pass", "fail", "fail")):
        case.span(f"{turn}/run", op="invoke_agent", conversation="C")
        case.span(f"{turn}/call", f"{turn}/run", conversation="C", **CENT)
        case.log(f"{turn}/run", label=label, conversation="C", **MATH)
    case.span("0/tool", "0/run", tool="search", conversation="C")
    case.log("0/tool", label="pass", conversation="C", **MATH)
    case.expect("headline", decisions=3, correct=1)


@EXAMPLES.add
def an_outcome_about_a_session_that_only_the_resource_names(case):
    for turn in range(2):
        case.span(f"{turn}/call", resource={"conversation": "S"}, **CENT)
    case.log(None, key="S", label="pass", **MATH)
    case.expect("headline", {"conversation": f"{case.name}:S"}, decisions=1, spend_usd=0.02)


@EXAMPLES.add
def the_calls_conversations_come_before_their_process_s_session(case):
    process = {"conversation": "process"}
    for turn in "AB":
        case.span(f"{turn}/run", op="invoke_agent", resource=process)
        for step in range(2):
            case.span(f"{turn}/call{step}", f"{turn}/run", conversation=turn, resource=process, **CENT)
        case.log(f"{turn}/run", label="pass", **MATH)
    case.expect("headline", decisions=2, interval_method="wilson")
    case.expect("headline", {"conversation": f"{case.name}:A"}, decisions=1, spend_usd=0.02)


@EXAMPLES.add
def a_cost_in_a_batch_goes_with_its_own_key(case):
    case.span("first", "batch", key="A", **CENT)
    case.span("review", "batch", key="B", added_cost=4)
    case.span("other/call", key="B", **CENT)
    case.log(None, key="A", label="pass", **MATH)
    case.log(None, key="B", label="pass", **MATH | {"source": "reality"})
    case.expect("headline", spend_usd=0.01)
    case.expect("headline", {"source": "reality"}, spend_usd=4.01)


@EXAMPLES.add
def a_tool_that_its_client_and_its_server_both_trace(case):
    case.span("call", "run", **CENT)
    case.span("client", "run", tool="search", cost=0.005)
    case.span("request", "client")
    case.span("server", "request", tool="search", cost=0.005)
    case.expect("spend", spend_usd=0.015)


@EXAMPLES.add
def a_log_record_that_sums_up_a_run(case):
    case.span("run", op="invoke_agent")
    case.span("plan", "run", **CENT)
    case.span("answer", "run", **CENT)
    case.log("run", model="zz-wren", input=10_000, output=1000)
    case.expect("spend", calls=2, spend_usd=0.02)


@EXAMPLES.add
def gemini_with_thinking(case):
    case.span("call", op="generate_content", model="gemini-2.5-flash", input=1000, output=100, total=3100)
    case.expect("spend", output_tokens=2100, spend_usd=0.00555)


@EXAMPLES.add
def a_streamed_graph_whose_provider_traces_itself(case):
    for step in (0, 10):
        counts = {
            "llm.model_name": "zz-wren",
            "llm.token_count.prompt": 5000,
            "llm.token_count.completion": 500,
        }
        case.span(f"graph/{step}", "graph/run", at=step, end=step + 5, library="openinference", **counts)
        case.span(f"{step}/client", at=step + 1, end=step + 4, library="anthropic", id=f"msg_{step}", **CENT)
    case.expect("spend", calls=2, spend_usd=0.02)


@EXAMPLES.add
def langfuse_spans(case):
    stated = {
        "langfuse.observation.type": "generation",
        "langfuse.observation.model.name": "zz-wren",
        "langfuse.observation.usage_details": json.dumps({"input": 5000, "output": 500}),
    }
    for number in range(8):
        case.span(f"generation {number}", "trace", library="langfuse-sdk", **stated)
    case.expect("spend", calls=8, spend_usd=0.08)


@EXAMPLES.add
def claude_codes_span_and_log_record(case):
    stated = {"gen_ai.request.model": "zz-wren", "input_tokens": 5000, "output_tokens": 500}
    library = "com.anthropic.claude_code"
    case.span(
        "request", "turn", at=0, end=4, library=f"{library}.tracing", **stated, **{"span.type": "llm_request"}
    )
    case.log("turn", at=4.1, library=f"{library}.events", **stated, **{"event.name": "api_request"})
    case.expect("spend", calls=1, spend_usd=0.01)


@EXAMPLES.add
def an_agent_as_a_tool(case):
    case.span("lead", op="invoke_agent")
    case.span("asks", "lead", **CENT | {"input": 15_000})
    case.span("tool", "asks", op="execute_tool", tool="helper")
    case.span("helper", "tool", op="invoke_agent")
    case.span("helps", "helper", **CENT)
    case.span("answers", "lead", **CENT)
    case.expect("spend", calls=3, spend_usd=0.04)


@EXAMPLES.add
def stars_with_no_threshold(case):
    for number in range(100):
        case.span(f"{number}/ticket", **CENT)
        case.log(f"{number}/ticket", evaluation="stars", source="reality", value=5 if number < 90 else 1)
    case.expect("headline", {"source": "reality"}, decisions=0, cost_per_correct_usd=None)


@EXAMPLES.each(("label", "hallucinated", "factual"), ("direction", "minimize", "minimize"))
def a_check_that_scores_1_for_a_hallucination(case, name, with_1, with_0):
    for number, value in enumerate([1, 0, 0, 0]):
        case.span(f"{number}/answer", **CENT)
        case.log(f"{number}/answer", value=value, **MATH, **{name: with_1 if value else with_0})
    case.expect("headline", decisions=4, correct=3)


@EXAMPLES.each(True, False)
def one_number_in_two_services(case, named):
    services = [f"{case.name} {its}" for its in ("tickets", "reviews")]
    for service, cost in zip(services, (0.01, 1), strict=True):
        case.span(f"{service}/work", service=service, op="chat", key="1042", cost=cost)
        case.log(key="1042", key_service=service if named else None, label="pass", **MATH)
        case.expect("headline", {"service": service}, decisions=int(named), spend_usd=cost * named)
    case.expect("headline", {"service": services}, decisions=2 * named)


@EXAMPLES.each(True, False)
def a_tool_that_wraps_a_call(case, call_fails):
    case.span("agent", op="invoke_agent")
    case.span("plan", "agent", **CENT)
    case.span("tool", "agent", tool="search", cost=0.005)
    case.span("summary", "tool", failed=call_fails, **{"op": "chat"} if call_fails else CENT)
    case.log("agent", label="pass", **MATH)
    case.expect("headline", decisions=1, spend_usd=0.015 if call_fails else 0.025)


@EXAMPLES.each(*[(libraries, traces) for libraries in ("a", "ab") for traces in ("one trace", "many traces")])
def ten_like_calls_at_once_are_ten(case, libraries, traces):
    for number in range(10):
        for library in libraries:
            trace = "all" if traces == "one trace" else f"{library}{number}"
            case.span(f"{trace}/{library}{number}", f"{trace}/batch", at=0, end=3, library=library, **CENT)
    case.expect("spend", calls=10, spend_usd=0.1)


@EXAMPLES.add
def like_log_records_some_seconds_apart_are_two_calls(case):
    case.log(at=0, library="a", **CENT)
    case.log(at=5, library="b", **CENT)
    case.expect("spend", calls=2)


@EXAMPLES.add
def the_twin_of_a_replayed_call_is_replayed_too(case):
    for run, at in (("first", 0), ("replay", 3600)):
        case.span(f"{run}/search", f"{run}/run", at=at, end=at + 3, library="a", **CENT)
        case.span(f"{run} client/search", at=at + 1, end=at + 2, library="b", **CENT)
        case.span(f"{run}/reply", f"{run}/run", op="chat", id="r", cost=0.02)
    case.expect("spend", calls=2, spend_usd=0.03)


@EXAMPLES.add
def only_the_run_of_a_ticket_that_crashed_is_crashed_spend(case):
    for trace in ("crashed", "finished"):
        case.span(f"{trace}/run", op="invoke_agent", key="T", failed=trace == "crashed")
        case.span(f"{trace}/call", f"{trace}/run", **CENT)
    case.log(key="T", evaluation="closed", source="reality", label="pass")
    case.expect("headline", crashed=1, crashed_usd=0.01)
    case.expect("headline", {"source": "reality"}, crashed=0, spend_usd=0.02)


@pytest.fixture(scope="module")
def service(service):
    EXAMPLES.send(service)
    return service


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_service_counts(service, name):
    EXAMPLES[name].check(service)


@pytest.mark.slow
def test_one_star_ratings_lose_their_verdicts_when_the_first_five_star_one_comes(service, case):
    def rate(trace, value):
        rated = Case(case.name)
        rated.span(f"{trace}/ticket", **CENT)
        rated.log(f"{trace}/ticket", evaluation="rating", source="reality", value=value)
        send(service, rated.records)

    def verdicts():
        answer = service.data("headline", source="reality", service=case.name)
        return answer["decisions"], answer["correct"]

    for number in range(3):
        rate(number, 1)
    assert verdicts() == (3, 3)
    rate("happy", 5)
    assert verdicts() == (0, 0)
    service.restart()
    assert verdicts() == (0, 0)
    rate("later", 1)
    assert verdicts() == (0, 0)
    verified = service.cli("verify")
    assert verified.returncode == 0, (verified.stdout, verified.stderr)
