"""Corners of the rules that random traffic seldom reaches."""

import pytest

from tests.oracle.config import Config
from tests.oracle.recount import Recount
from tests.support.records import send

from .examples import Examples

CONFIG = Config('[[void]]\ngrader_revision = "broken"')
PRICES = {"prices.csv": "model,input_usd_per_mtok,output_usd_per_mtok,tool,usd_per_call\n,,,browse,5\n"}
CHAT = {"op": "chat"}
CENT = {"op": "chat", "input": 5000, "cost": 0.01}
SEARCH = {"tool": "search", "cost": 1}
RIGHT = {"evaluation": "answer", "source": "math", "label": "correct"}
EXAMPLES = Examples()


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve(f'prices = "prices.csv"\n{CONFIG.toml}', PRICES)
    EXAMPLES.send(service)
    return service


@EXAMPLES.add
def a_voided_episode_hides_no_cost_of_one_inside_it(case):
    case.span("outer")
    case.span("inner", "outer", op="invoke_agent", cost=0.5)
    for name, parent in (("first", "inner"), ("second", "inner"), ("third", "outer")):
        case.span(name, parent, **CHAT, cost=0.1)
    case.log("inner", **RIGHT)
    case.log("outer", **RIGHT, grader_revision="broken")
    case.expect("spend", graded_usd=0.5, ungraded_usd=0.1)


@EXAMPLES.add
def unmatched_grades_with_a_shared_id_are_one_subject_per_span(case):
    for tokens in (100, 200):
        case.span(f"{tokens}/call", **CHAT, id="r", input=tokens)
    for span in ("here", "there", "there"):
        case.log(span, id="r", **RIGHT, grader_cost=0.01)
    case.expect("spend", grader_usd=0.02)


@EXAMPLES.add
def a_span_around_twins_states_the_cost_of_their_one_call(case):
    case.span("agent", op="invoke_agent", cost=0.3)
    for name in ("twin", "other twin"):
        case.span(name, "agent", **CHAT, id="r")
    case.log("agent", id="r", **RIGHT)
    case.expect("headline", decisions=1, spend_usd=0.3)


@EXAMPLES.add
def a_span_does_not_state_the_cost_of_a_failure_beside_another_call(case):
    for tokens in (100, 200):
        case.span(f"{tokens}/call", **CHAT, id="r", input=tokens)
    case.span("agent", op="invoke_agent", cost=0.3)
    case.span("failure", "agent", **CHAT, id="r", failed=True)
    case.span("retry", "agent", **CHAT, cost=0.1)
    case.log("agent", id="r", **RIGHT)
    case.expect("headline", decisions=1, spend_usd=0)


@EXAMPLES.add
def a_widened_key_takes_its_own_span_from_the_earliest_span_that_states_it(case):
    case.span("long/agent", op="invoke_agent", decision_type="began first")
    case.span("short/agent", op="invoke_agent", decision_type="stated first")
    case.span("short/call", "short/agent", **CHAT, key="T")
    case.span("long/call", "long/agent", **CHAT, key="T")
    case.log(key="T", scope="episode", **RIGHT)
    case.expect("breakdown", {"by": "decision_type"}, rows=[{"decision_type": "stated first"}])


@EXAMPLES.add
def an_episodes_service_is_that_of_the_earliest_call_to_state_one(case):
    case.span("nameless", "agent", **CHAT, cost=0.1, resource={"service": None})
    case.span("named", "agent", **CHAT, cost=0.2)
    case.log("agent", **RIGHT, resource={"service": "the grader's"})
    case.expect("headline", decisions=1, spend_usd=0.3)


@EXAMPLES.add
def a_failed_copy_is_passed_over_where_it_lies(case):
    case.span("earlier/call", **CHAT, id="r", cost=0.4)
    case.span("fetch", "agent", **CHAT, id="r", failed=True)
    case.span("retry", "agent", **CHAT, cost=0.1)
    case.log("agent", **RIGHT)
    case.expect("spend", graded_usd=0.1, ungraded_usd=0.4)


@EXAMPLES.add
def the_flattering_figure_is_unknown_where_no_correct_decision_has_a_price(case):
    case.span("call", **CHAT)
    case.log("call", **RIGHT)
    case.expect("correction", naive={"correct": 1, "cost_per_correct_usd": None})


@EXAMPLES.each(
    ("c", "c", 10, 1), ("c", None, 8, 1), (None, None, 8, 1), ("c", "d", 8, 2), (None, None, 10, 2)
)
def two_instrumentations_of_a_tool_are_paired_by_id_or_time(case, first, second, end, calls):
    case.span("call", "run", **CHAT, cost=0.5)
    case.span("a", "run", at=5, end=9, library="a", **SEARCH, tool_call_id=first)
    case.span("b", "run", at=6, end=end, library="b", **SEARCH, tool_call_id=second)
    case.log("run", **RIGHT)
    case.expect("headline", spend_usd=0.5 + calls)


@EXAMPLES.each("a", "a b", "a truecount", "a b truecount", "truecount")
def ten_parallel_tool_calls_are_ten(case, libraries):
    for number in range(10):
        for library in libraries.split():
            case.span(f"{library} {number}", "run", at=1, end=9, library=library, **SEARCH)
    case.expect("spend", spend_usd=10)


@EXAMPLES.add
def a_tool_that_an_agent_calls_within_the_same_tool_is_no_twin(case):
    case.span("outer", at=0, end=9, library="a", **SEARCH)
    case.span("agent", "outer", op="invoke_agent")
    case.span("inner", "agent", library="b", **SEARCH)
    case.expect("spend", spend_usd=2)


@EXAMPLES.add
def a_tool_recorded_by_hand_stays_with_the_run_that_called_it(case):
    case.span("run", "block", op="invoke_agent")
    case.span("call", "run", **CHAT, cost=0.5)
    case.span("traced", "run", library="a", **SEARCH)
    case.span("later", "block", **CHAT, cost=0.25)
    case.span("recorded", "block", library="truecount", tool="search", added_cost=2)
    case.log("run", **RIGHT)
    case.expect("headline", spend_usd=2.5)
    case.expect("spend", spend_usd=2.75)


@EXAMPLES.each("span", "span elsewhere", "log", "log elsewhere")
def a_twin_may_know_either_name_of_a_deployment(case, twin):
    case.span("call", "run", at=1, end=3, library="a", **CENT, model="prod", responder="zz-2024-08-06")
    parent = "other/run" if "elsewhere" in twin else "run"
    if "log" in twin:
        case.log(parent, at=3.01, library="b", **CENT, model="zz-2024-08-06")
    else:
        case.span(f"{parent} twin", parent, at=0, end=4, library="b", **CENT, model="zz-2024-08-06")
    case.span("another model", "run", at=2, end=2.5, library="c", **CENT, model="yy")
    case.expect("spend", calls=2, spend_usd=0.02)


@EXAMPLES.each(("run", None), ("run", "j"), ("other/root", None), ("other/root", "j"))
def a_judges_twin_is_the_judges(case, parent, id):
    case.span("call", "run", **CHAT, cost=0.5)
    case.span("judge", "run", **{"openinference.span.kind": "EVALUATOR"})
    case.span("judging", "judge", at=5, end=9, library="a", **CENT, model="zz", id=id)
    case.span(f"{parent} twin", parent, at=6, end=8, library="b", **CENT, model="zz", id="j")
    case.span("tool", "run", **SEARCH)
    case.log("run", **RIGHT)
    case.expect("headline", spend_usd=1.5, coverage=1)
    case.expect("spend", calls=2, grader_usd=0.01)


@EXAMPLES.add
def a_response_that_a_judge_fetches_stays_the_agents(case):
    case.span("call", library="a", **CENT, id="r")
    case.span("fetch", library="b", **CENT, id="r", grader=True)
    case.expect("spend", ungraded_usd=0.01, grader_usd=0)


@EXAMPLES.each((None, None, 1), (0, None, 0), (None, "model", 0))
def a_decision_with_only_a_tools_cost_is_unpriced(case, cost, kind, unpriced):
    case.span("run", op="invoke_agent")
    case.span("tool", "run", tool="search", added_cost=1, cost_kind=kind)
    case.log("run", **RIGHT, cost=cost)
    case.expect("headline", decisions=1, unpriced=unpriced, spend_usd=1 - unpriced)
    case.expect("spend", calls=0, spend_usd=1)


@EXAMPLES.each(("run", None, 1), ("run", None, 2), ("run", "r0", 1), (None, None, 2))
def the_model_that_failed_first_leads(case, on, id, calls):
    case.span("run", op="invoke_agent", key="T")
    case.span("search", "run", op="embeddings", model="vectors", failed=True)
    case.span("first", "run", **CHAT, model="large", failed=True)
    for number in range(calls):
        case.span(f"fallback {number}", "run", **CENT, model="small", id=f"r{number}")
    case.log(on, id=id, key="T", **RIGHT)
    rows = [{"lead_model": "large", "model": "small", "decisions": 1}]
    case.expect("breakdown", {"by": "lead_model,model"}, rows=rows)


@EXAMPLES.each((None, None, 1), (5000, None, 1), (None, "route", 0))
def a_run_crashes_beneath_a_root_that_catches_the_error(case, total, decision_type, crashed):
    case.span("request", decision_type=decision_type)
    case.span("run", "request", failed=True, input=total)
    case.span("call", "run", **CENT)
    case.expect("headline", crashed=crashed, crashed_usd=0.01 * crashed)


@EXAMPLES.each((True, 0), (False, 1))
def an_attempt_that_was_made_again_is_no_crash(case, again, crashed):
    case.span("attempt", "request", failed=True)
    case.span("call", "attempt", **CHAT, failed=True)
    if again:
        case.span("retry", "request", **CENT)
    case.expect("headline", crashed=crashed)


@EXAMPLES.each(("run", 0), ("plan", 1))
def a_run_that_dies_on_a_call_has_crashed_unless_it_is_graded(case, on, crashed):
    case.span("run", op="invoke_agent", failed=True)
    case.span("plan", "run", **CENT)
    case.span("answer", "run", **CHAT, failed=True)
    case.log(on, **RIGHT)
    case.expect("headline", decisions=1, crashed=crashed)


@EXAMPLES.each((1.001, 3.002, 1), (1.001, 3.3, 2), (3.01, 3.02, 2))
def two_handlers_of_one_framework_start_and_end_in_turn(case, at, end, times):
    for name, offset, stated in (("call", 0, CENT | {"model": "m"}), ("tool", 10, SEARCH)):
        case.span(f"first {name}", "run", at=offset + 1, end=offset + 3, library="a", **stated)
        case.span(f"second {name}", "run", at=offset + at, end=offset + end, library="b", **stated)
    case.expect("spend", calls=times, spend_usd=1.01 * times)


@EXAMPLES.each("ab", "aa")
def ten_like_calls_that_two_handlers_see_in_turn(case, libraries):
    for number in range(10):
        for turn, library in enumerate(libraries):
            at, name = number / 100 + turn / 1000, f"{number} {turn}/call"
            case.span(name, at=at, end=at + 2 + number % 3 / 10, library=library, model="m", **CENT)
    case.expect("spend", calls=20 // len(set(libraries)))


@EXAMPLES.each(
    ("us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4-20250514-v1:0", 1),
    ("anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4", 1),
    ("us.amazon.nova-pro-v1:0", "nova-lite-v1:0", 2),
    ("gpt-4.1", "gpt-5.1", 2),
)
def one_library_shortens_bedrocks_name_for_a_model(case, long, short, calls):
    case.span("graph/call", at=0, end=3, library="a", model=long, **CENT)
    case.span("client/call", at=1, end=2, library="b", model=short, **CENT)
    case.expect("spend", calls=calls)


@EXAMPLES.each((1, 2), (2, 1), (2, 0))
def a_tools_server_states_another_cost_than_its_client(case, outer, inner):
    case.span("call", "run", **CENT)
    case.span("client", "run", tool="search", cost=outer)
    case.span("request", "client")
    case.span("server", "request", tool="search", cost=inner)
    case.expect("spend", spend_usd=2.01)


@pytest.mark.parametrize("stated", [2, 7])
def test_a_cost_that_is_stated_beneath_a_tools_span_comes_before_its_price(service, case, expect, stated):
    case.span("call", "run", **CENT)
    case.span("client", "run", tool="browse")
    case.span("server", "client", tool="browse", cost=stated)
    send(service, case.records)
    expect("spend", spend_usd=stated + 0.01)


@EXAMPLES.each(("a/", "b/", "b", 1), ("a ", "b ", "b", 1), ("a/", "b/", "a", 2))
def each_handler_builds_a_tree_of_its_own(case, first, second, second_library, times):
    for tree, library, late in ((first, "a", 0), (second, second_library, 0.001)):
        case.span(f"{tree}run", at=late, end=9 + late, op="invoke_agent")
        case.span(f"{tree}call", f"{tree}run", at=1 + late, end=3 + late, library=library, model="m", **CENT)
        for n in range(2):
            case.span(f"{tree}tool{n}", f"{tree}run", at=4 + late, end=6 + late, library=library, **SEARCH)
            case.span(f"{tree}server{n}", f"{tree}tool{n}", at=5, library="mcp", tool="search", cost=2)
    case.log(f"{first}run", **RIGHT)
    case.expect("headline", decisions=1, spend_usd=4.01)
    case.expect("spend", calls=times, spend_usd=4.01 * times)


@EXAMPLES.each((0.99, 1), (1.01, 1), (-30, 0))
def a_gateway_tells_of_a_crashed_runs_call(case, at, crashed):
    case.span("run", at=0, end=9, op="invoke_agent", failed=True)
    case.span("call", "run", at=1, end=3, id="r", **CENT)
    case.span("gateway/call", at=at, end=at + 1.9, id="r", **CENT)
    case.expect("headline", crashed=crashed, crashed_usd=0.01 * crashed)


@EXAMPLES.each(
    ("chat", "inner", 4, 2), ("embeddings", "", 0, 2), ("chat", "inner", 500, 1), ("chat", "outer", 4, 1)
)
def a_call_lies_directly_beneath_another(case, op, id, output, calls):
    case.span("outer", at=0, end=9, op="chat", id="outer", model="large", input=5000, output=500, cost=0.05)
    case.span("inner", "outer", at=1, op=op, id=id, model="small", input=90, output=output, cost=0.001)
    case.log("outer", **RIGHT)
    case.expect("spend", calls=calls)
    if calls == 2:
        case.expect("headline", decisions=1, spend_usd=0.051)


@EXAMPLES.each(("op", "invoke_agent", 1), ("decision_type", "route", 1), ("case", "c1", 1), ("key", "T", 0))
def a_run_crashes_before_any_call(case, name, value, crashed):
    case.span("run", "request", failed=True, **{name: value})
    case.span("lookup", "run", failed=True, **{name: value})
    case.expect("headline", decisions=0, crashed=crashed, crashed_usd=0)
    case.expect("spend", calls=0, failed_calls=0, unpriced_calls=0, spend_usd=0)


@EXAMPLES.each(True, False)
def the_last_decision_of_a_batch_crashes_before_any_call(case, batch_fails):
    case.span("batch", failed=batch_fails)
    case.span("first", "batch", decision_type="route")
    case.span("call", "first", **CENT)
    case.log("first", **RIGHT)
    case.span("second", "batch", decision_type="route", failed=True)
    case.expect("headline", {"decision_type": "route"}, decisions=1, spend_usd=0.01, crashed=1)


@EXAMPLES.each({}, {"decision_type": "route"})
def a_crash_before_any_call_is_graded(case, stated):
    case.span("run", op="invoke_agent", failed=True)
    case.log("run", **RIGHT | {"label": "incorrect"}, **stated)
    case.expect("headline", decisions=1, correct=0, unpriced=1, crashed=0)
    case.expect("headline", {"source": "reality"}, crashed=1)


@EXAMPLES.add
def a_crash_before_any_call_has_the_verdict_of_its_ticket(case):
    case.span("first/run", op="invoke_agent", key="T", failed=True)
    case.span("second/run", op="invoke_agent", key="T")
    case.span("second/call", "second/run", **CENT)
    case.log(key="T", **RIGHT)
    case.expect("headline", decisions=1, unpriced=0, spend_usd=0.01, crashed=0)


@EXAMPLES.add
def a_failed_step_or_judge_with_no_call_is_no_crash(case):
    case.span("run", op="invoke_agent", decision_type="route")
    case.span("call", "run", **CENT)
    case.span("helper", "run", op="invoke_agent", failed=True)
    case.span("stamped", "run", decision_type="route", failed=True)
    case.span("judge/run", op="invoke_agent", grader=True, failed=True)
    case.expect("headline", crashed=0)


@EXAMPLES.each(
    ({"decision_type": "route"}, {"decision_type": "lookup"}),
    ({"op": "invoke_agent"}, {"decision_type": "lookup"}),
    ({"case": "c1"}, {"op": "invoke_agent"}),
    ({}, {"op": "invoke_agent"}),
)
def a_step_with_no_call_fails_in_a_run_that_has_one(case, run, step):
    case.span("run", **run)
    case.span("call", "run", **CENT)
    case.span("step", "run", failed=True, **step)
    case.log("run", **RIGHT)
    case.log("call", **RIGHT | {"evaluation": "format", "label": "incorrect"})
    case.expect("headline", decisions=1, correct=0, spend_usd=0.01)
    case.expect("headline", {"source": "reality"}, crashed=0)


@EXAMPLES.each(True, False)
def a_decision_fails_after_its_agent_has_answered(case, request_fails):
    case.span("request", failed=request_fails)
    case.span("decision", "request", decision_type="route", failed=True)
    case.span("agent", "decision", op="invoke_agent")
    case.span("call", "agent", **CENT)
    case.expect("headline", crashed=1, crashed_usd=0.01)


@EXAMPLES.add
def a_parser_fails_and_its_request_with_it(case):
    case.span("request", failed=True)
    case.span("call", "request", **CENT)
    case.span("parser", "request", failed=True, **{"openinference.span.kind": "CHAIN"})
    case.expect("headline", crashed=1, crashed_usd=0.01)


@EXAMPLES.each(("decision_type", None), ("case", None), ("case", "invoke_agent"))
def baggage_is_set_after_a_request_began(case, name, op):
    case.span("request", op=op)
    case.span("cache", "request", failed=True, **{name: "stamped"})
    case.span("call", "request", **CENT, **{name: "stamped"})
    case.expect("headline", crashed=0)


@EXAMPLES.each((None, "decision_type"), ("invoke_workflow", "case"))
def a_batch_makes_a_call_of_its_own_and_one_of_its_decisions_crashes(case, op, name):
    case.span("batch", op=op)
    case.span("call", "batch", **CENT)
    case.span("decision", "batch", failed=True, **{name: "route"})
    case.expect("headline", crashed=1, crashed_usd=0)


@EXAMPLES.each((None, False, 1), ("T", False, 1), ("T", True, 1), ("U", False, 2), ("U", True, 2))
def a_tickets_tool_call_lies_in_a_trace_with_no_model_call(case, others_key, has_a_call, times):
    case.span("monday/call", key="T", **CENT)
    case.span("friday/run", key="T")
    case.span("friday/tool", "friday/run", at=11, end=13, library="z", **SEARCH)
    case.span("other/run", key=others_key)
    case.span("other/tool", "other/run", at=10, end=14, library="a", **SEARCH)
    if has_a_call:
        case.span("other/call", "other/run", op="chat", cost=0)
    case.log(key="T", **RIGHT)
    case.expect("headline", decisions=1, spend_usd=1.01)
    case.expect("spend", spend_usd=times + 0.01)


@EXAMPLES.each(("abc", 1), ("cab", 1), ("aab", 2), ("aba", 2))
def ten_like_calls_are_told_of_twice_in_one_trace_and_again_in_another(case, libraries, times):
    for number in range(10):
        for depth, (library, trace) in enumerate(zip(libraries, ("run", "run", "client"), strict=True)):
            at = {"c": 0, "a": 1, "b": 2}[library] + depth / 10 + number / 1000
            case.span(f"{trace}/{number} {depth}", at=at, end=9 - at, library=library, model="m", **CENT)
    case.expect("spend", calls=10 * times, spend_usd=0.1 * times)


@EXAMPLES.each(
    ("b", 1, 10, 10),
    ("b", 3, 10, 30),
    ("b", 0.5, 10, 10),
    ("b", 1, 12, 12),
    ("b", 1, 4, 10),
    ("a", 1, 10, 20),
)
def ten_like_tool_calls_are_told_of_again_in_traces_of_their_own(case, library, usd, strays, total):
    case.span("call", "run", at=0, **CENT)
    for number in range(10):
        case.span(f"tool {number}", "run", at=3.9 + number / 1000, end=9, library="a", **SEARCH)
    for number in range(strays):
        case.span(f"{number}/tool", at=4 + number / 1000, end=8, library=library, tool="search", cost=usd)
    case.log("run", **RIGHT)
    case.expect("headline", decisions=1, spend_usd=10.01)
    case.expect("spend", calls=1, spend_usd=total + 0.01)


@EXAMPLES.each((0.9, 3.1, "", "", 1), (5, 6, "", "", 2), (1.1, 2.9, "c1", "c2", 2), (3.1, 3.2, "c1", "c1", 1))
def a_tool_call_lies_in_two_traces_that_have_no_model_call(case, at, end, first, second, usd):
    case.span("a/tool", at=1, end=3, library="a", tool_call_id=first, **SEARCH)
    case.span("b/tool", at=at, end=end, library="b", tool_call_id=second, **SEARCH)
    case.expect("spend", spend_usd=usd)


@EXAMPLES.add
def two_runs_call_one_tool_at_once(case):
    for library, tokens in (("a", 100), ("b", 200)):
        case.span(f"{library}/call", at=0, **CENT | {"input": tokens})
        case.span(f"{library}/tool", at=1, end=3, library=library, **SEARCH)
    case.expect("spend", spend_usd=2.02)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_service_and_the_recount_agree_that(service, name):
    EXAMPLES[name].check(service)
    EXAMPLES[name].check(Recount(EXAMPLES[name].records, CONFIG))


def test_a_crash_before_any_call_is_warned_of_and_listed(service, case, expect):
    case.span("run", op="invoke_agent", failed=True, case="c1")
    send(service, case.records)
    expect("headline", crashed=1)
    assert "crashed" in service.warnings("headline", service=case.name)
    [run] = service.data("runs", service=case.name, crashed=True)["rows"]
    assert (run["calls"], run["crashed"]) == (0, True)
    assert service.data("trials", service=case.name)["pass_at_k"] == {"1": 0}


def test_a_tools_price_is_paid_once_and_its_stray_is_no_run(service, case, expect):
    stray = case.span("client/tool", at=1.1, end=2.9, library="b", tool="browse")
    send(service, [stray])
    expect("spend", spend_usd=5)
    case.span("call", "run", at=0, **CENT)
    case.span("tool", "run", at=1, end=3, library="a", tool="browse")
    send(service, case.records)
    expect("spend", spend_usd=5.01)
    assert len(service.data("runs", service=case.name)["rows"]) == 1


def test_an_episode_outlasts_one_of_two_ways_to_it(service, case, expect):
    case.span("agent", op="invoke_agent", key="T")
    for name in ("first", "second"):
        case.span(name, "agent", **CHAT, cost=0.1)
    case.log("agent", **RIGHT)
    case.log(key="T", **RIGHT | {"source": "reality"})
    send(service, case.records)
    expect("headline", {"source": "provable"}, decisions=1, spend_usd=0.2)
    send(service, [case.span("later/call", **CHAT, key="T", cost=0.4)])
    expect("headline", decisions=1, spend_usd=0.2)
    expect("headline", {"source": "provable"}, decisions=1, spend_usd=0.6)


@pytest.mark.parametrize(("stated", "usd"), [(None, 5.5), (2, 2.5)])
def test_twins_of_a_tool_are_one_step_at_its_stated_cost_or_else_its_price(
    service, case, expect, stated, usd
):
    case.span("call", "run", **CHAT, cost=0.5)
    case.span("traced", "run", library="a", tool="browse")
    case.span("recorded", "run", library="truecount", tool="browse", added_cost=stated)
    case.log("run", **RIGHT | {"label": "incorrect"})
    send(service, case.records)
    expect("headline", spend_usd=usd)
    [row] = service.data("candidates", service=case.name)["rows"]
    assert [its["path"] for its in row["tool_paths"]] == ["browse"]


def test_a_decision_with_no_call_has_its_earliest_grades_model(service, case):
    case.span("bare")
    case.log("bare", **RIGHT, responder="first")
    case.log("bare", **RIGHT, model="second")
    send(service, case.records)
    assert [row["model"] for row in service.data("decisions", service=case.name)["rows"]] == ["first"]
