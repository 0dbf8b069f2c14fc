"""Spend by keys and the agents' runs, with and without grades."""

import csv
import io
import re
import shlex
from collections import Counter

import pytest

from tests.api.answers.spending import desk, looping
from tests.oracle.comparison import differences
from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG, scenarios
from tests.support.cases import PASS
from tests.support.paths import ROOT
from tests.support.records import Case, send
from tests.support.service import shared
from truecount_api.answers.parameters import KEYS

TOTAL = 1535.0
LOOPS = {
    "five": (["a"] * 5, True),
    "four": (["a"] * 4 + ["b"] + ["a"] * 4, False),
    "pairs": (["x", *"ab" * 5], True),
    "triples": ([*"abc" * 5], True),
    "almost": ([*"ab" * 4, "a"], False),
    "varied": ([*"abcd" * 5], False),
}


@pytest.fixture(scope="module")
def service(shared_serve):
    service, loops = shared_serve(CONFIG.toml, CONFIG.files), Case("loops")
    for name, (turns, _) in LOOPS.items():
        looping(loops, name, turns, key=name)
    looping(loops, "wide", ["a", "b", "c", "d", "a"], side_by_side=6, key="wide")
    loops.span("team/run", op="invoke_agent", agent="lead", key="team")
    for worker in range(6):
        loops.span(f"team/{worker}", "team/run", op="invoke_agent", agent="worker")
        loops.span(f"team/call{worker}", f"team/{worker}", op="chat", cost=0.0)
        loops.span(f"team/tool{worker}", f"team/{worker}", tool="search")
    records = [*desk().records, *desk("bare", graded=False).records, *loops.records]
    # In two rounds, so that the queries meet rows that were taken back.
    for half in (records[1::2], records[::2]):
        send(service, half)
        service.get("spend")
    return service


def split(service, by, name="desk", **filters):
    rows = service.data("spend", service=name, by=by, **filters)["rows"]
    return {row[by]: row["spend_usd"] for row in rows}


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("model", {"zz-small": 73.5, "zz-large": 50.25, "zz-judge": 256, "zz-unlisted": 0, None: 1155.25}),
        ("agent", {"triage": 81, "billing": 14, None: 1440}),
        ("tool", {"search": 12, None: 1523}),
        ("kind", {"model": 1403, "tool": 4, "human": 128}),
        ("label.customer", {"acme": 159, None: 1376}),
        ("day", {"2026-03-02": 159, "2026-03-03": 96, "2026-03-04": 1280}),
        ("reason", {"reopened": 159, None: 1376}),
        ("grader", {"judge": 256, None: 1279}),
        ("evaluation", {PASS["evaluation"]: 1183, None: 352}),
    ],
)
def test_each_dollar_goes_to_what_spent_it(service, by, expected):
    assert split(service, by) == expected
    assert sum(expected.values()) == TOTAL


def test_a_grade_moves_no_dollar_between_models_agents_or_tools(service):
    assert split(service, "model", "bare") == {"zz-small": 73, "zz-large": 50, "zz-unlisted": 0, None: 4}
    assert split(service, "agent", "bare") == {"triage": 81, "billing": 14, None: 32}
    assert split(service, "tool", "bare") == {"search": 12, None: 115}


def test_a_label_that_nothing_states_is_reported(service):
    for by, count in (("label.customer", None), ("day,label.custmer", 1)):
        assert service.warnings("spend", by=by).get("unstated_labels") == count
    assert "write label.customer" in service.http.get("/api/v1/spend?by=customer").json()["detail"]


def test_caches_crashes_loops_and_unknown_costs(service):
    data = service.data("spend", service="bare", by="model")
    expected = {"cached_input_share": 750 / 4000, "cache_hits": 1, "cache_hit_rate": 1 / 15, "calls": 14}
    assert not differences(expected | {"crashed_usd": 32, "looped_usd": 64, "tool_usd": 4}, data)
    assert data["unpriced_in"] == {"graded": 0, "ungraded": 1, "grader": 0, "crashed": 0, "looped": 0}
    assert [row["model"] for row in data["rows"] if row["unpriced_calls"]] == ["zz-unlisted"]
    assert service.warnings("spend", service="bare", by="agent") == {"unpriced": 1}


def test_a_limit_keeps_the_dearest_and_sums_the_rest(service, cli):
    data = service.data("spend", service="bare", by="model", limit=2)
    assert [row["model"] for row in data["rows"]] == ["zz-small", "zz-large"]
    assert (data["spend_usd"], data["rest"]["spend_usd"], data["rest"]["unpriced_calls"]) == (127, 4, 1)
    assert service.data("spend", service="bare", by="model", limit=4)["rest"] is None
    table = cli("spend", "--service", "bare", "--by", "model", "--limit", "2", "--format", "csv").out
    assert [float(row["spend_usd"]) for row in csv.DictReader(io.StringIO(table))] == [73, 50, 4]


def test_runs_are_listed_dearest_first_whether_graded_or_not(service):
    data = service.data("runs", service="desk")
    assert [row["cost_usd"] for row in data["rows"]] == [1024, 64, 32, 16, 15, None]
    assert (data["runs"], data["spend_usd"], data["outside_runs_usd"]) == (6, TOTAL, 128 + 256)
    _, looped, crashed, second, first, _ = data["rows"]
    expected = {
        "time": "2026-03-02T12:00:02Z",
        "agent": "triage",
        "model": "zz-large + zz-small",
        "key": "desk:T-1",
        "conversation": "desk:c1",
        "labels": {"customer": "acme"},
        "tool_path": "search > refund!",
        "calls": 3,
        "graded_by": ["reality"],
        "trace_id": Case("desk").ref("a/run").trace,
    }
    assert {name: first[name] for name in expected} == expected
    assert (second["conversation"], second["calls"], second["cache_hits"]) == ("desk:c2", 1, 1)
    assert [row for row in data["rows"] if row["looped"]] == [looped]
    assert [row for row in data["rows"] if row["crashed"]] == [crashed]
    assert (looped["tool_path"], looped["graded_by"]) == ("poll+", [])


def test_a_filter_selects_part_of_a_run_and_the_run_is_shown_whole(service):
    rows = service.data("runs", service="bare", call_model="zz-large", agent=["billing", ""])["rows"]
    assert [(row["spend_usd"], row["cost_usd"], row["calls"]) for row in rows] == [(32, 32, 1), (2, 15, 3)]


@pytest.mark.parametrize("order", ["dearest", "latest"])
def test_pages_hold_each_run_once(service, cli, order):
    whole = service.data("runs", service=["desk", "loops"], order=order)["rows"]
    flags = ["--service", "desk", "--service", "loops", "--order", order, "--limit", "5", "--all"]
    assert cli("runs", *flags, "--format", "json").data["rows"] == whole
    ranks = [row["spend_usd" if order == "dearest" else "time"] for row in whole]
    assert (len(whole), ranks) == (14, sorted(ranks, reverse=True))


def test_a_loop_is_the_same_tools_turn_after_turn(service):
    found = {
        row["key"].removeprefix("loops:"): row["looped"]
        for row in service.data("runs", service="loops")["rows"]
    }
    assert found == {name: looped for name, (_, looped) in LOOPS.items()} | {"wide": False, "team": False}


def test_one_run_is_found_by_any_of_its_names(service):
    [row] = service.data("runs", service="desk", tool="search")["rows"]
    found = service.data(f"runs/{row['id']}")
    assert [(its["model"], its["agent"], its["tool"], its["cost_usd"]) for its in found["charges"]] == [
        ("zz-small", "triage", None, 1),
        ("zz-large", "billing", None, 2),
        ("zz-small", "billing", "search", 8),
        (None, "billing", "search", 4),
    ]
    assert found["decisions"] == [service.data("decisions/desk:T-1")["id"]]
    assert service.data(f"runs/{row['trace_id'].upper()}") == found
    assert service.data("runs/desk:c2")["cost_usd"] == 16
    assert service.warnings("runs/desk:T-1") == {"several_runs": 2}
    stated = service.data(f"runs/{Case('desk').ref('g/run').trace}")["charges"]
    assert [its["cost_usd"] for its in stated] == [0.5, 0.25, 1023.25]


def test_a_run_keeps_its_own_service_in_a_decision_of_two(service):
    case = Case("intake")
    case.span("a/request", key="T")
    case.span("a/call", "a/request", op="chat", cost=1.0)
    case.span("a/hand", "a/request", op="invoke_agent", key="T", service="worker")
    case.span("a/work", "a/hand", op="chat", cost=2.0, service="worker")
    case.log(key="T", **PASS)
    send(service, case.records)
    rows = service.data("runs", service="intake")["rows"]
    assert [(row["service"], row["cost_usd"]) for row in rows] == [("worker", 2), ("intake", 1)]


def test_a_gateways_copy_leaves_a_call_in_its_agents_run(service):
    case = Case("gateway")
    case.span("run", op="invoke_agent", agent="support")
    for number in (1, 2):
        case.span(f"{number}/proxy", at=10 * number, op="chat", id=str(number), cost=1.0)
        case.span(f"call{number}", "run", at=10 * number + 2, op="chat", id=str(number))
    send(service, case.records)
    [row] = service.data("runs", service="gateway")["rows"]
    assert (row["agent"], row["cost_usd"], row["trace_id"]) == ("support", 2, case.ref("run").trace)


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("spend?by=agnet", 422, "Did you mean 'agent'"),
        ("spend?kind=tools", 422, "no kind of cost"),
        ("spend?limit=3", 422, "needs `by`"),
        (f"runs?order=latest&cursor=dearest-{'0' * 32}", 422, "order=dearest"),
        ("runs/nightly-7", 404, "use the filter `run`"),
        (f"runs/r{'0' * 16}", 404, "No agent's run"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(service, path, status, words):
    response = service.http.get(f"/api/v1/{path}")
    assert (response.status_code, words in response.json()["detail"]) == (status, True), response.text


def test_doctor_suggests_the_next_step_until_there_is_a_grade(service, cli):
    shown = " ".join(cli("doctor", "--service", "bare").out.split())
    assert "no_grades: 14" in shown
    assert "`truecount init`" in shown
    assert service.data("quality", service="desk")["no_grades"]["count"] == 0


def test_the_commands_never_show_an_unknown_cost_as_zero(cli):
    assert re.search(r"zz-unlisted +unknown +1 ", cli("spend", "--service", "bare", "--by", "model").out)
    listed = cli("runs", "--service", "bare", "--unpriced").out
    assert listed.startswith("1 run, unknown in all")
    assert "$" not in listed + cli("runs", re.search(r"r[0-9a-f]{16}", listed)[0]).out


@pytest.mark.slow
def test_the_guides_examples(cli):
    guide = (ROOT / "docs/guides/spend.md").read_text()
    for line in "".join(re.findall(r"```sh\n(.*?)```", guide, re.S)).splitlines():
        result = cli(*shlex.split(line.replace("T-1042", "desk:T-1"), comments=True)[1:])
        assert (result.code, "$" in result.out) == (0, True), (line, result.err)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("capture", "conversation", "agents", "tool_path"),
    [
        ("google-adk", "ADK-1", {"triage", "billing"}, "search > transfer_to_agent"),
        ("langgraph-langfuse", "LF-1", {"support", "billing"}, "search > ask_billing"),
        ("langgraph-langsmith-otel", "LS-1", {"support", "billing"}, "search > ask_billing"),
        ("openai-agents-openinference", "OA-1", {"triage", "billing"}, "search"),
    ],
)
def test_real_stacks_name_their_agents_and_tools(service, capture, conversation, agents, tool_path):
    service.send_files(sorted(shared(f"data/captures/{capture}").glob("*.pb")))
    first, second = service.data("runs", conversation=conversation)["rows"]
    by_agent = service.data("spend", by="agent", conversation=conversation)
    assert ({row["agent"] for row in by_agent["rows"]}, first["tool_path"]) == (agents, tool_path)
    assert first["cost_usd"] + second["cost_usd"] == pytest.approx(by_agent["spend_usd"])


@pytest.fixture(scope="module")
def counted(shared_serve):
    """Random traffic in three rounds, and its plain recount."""
    service = shared_serve(CONFIG.toml, CONFIG.files)
    kept = (its for its in scenarios(11, 250) if not Recount(its.records, CONFIG).rests_on_a_tie())
    records = [record for scenario in kept for record in scenario.records]
    for part in range(3):
        send(service, records[part::3])
        service.get("spend")
    return service, Recount(records, CONFIG)


@pytest.mark.slow
@pytest.mark.parametrize("by", [*KEYS, "kind", "agent", "tool", "label.team", "day,model,reason,label.team"])
def test_rows_add_up_to_the_recount(counted, by):
    service, recount = counted
    data, expected = service.data("spend", by=by, layer="all"), recount.data("spend", layer="all")
    assert not differences(expected, data)
    summed = {name: sum(row[name] for row in data["rows"]) for name in expected}
    assert summed == pytest.approx({name: float(value) for name, value in expected.items()})


@pytest.mark.slow
def test_each_model_costs_what_the_recount_gives_its_calls(counted):
    service, recount = counted
    expected = Counter()
    for alone in recount.decisions.of_call.values():
        expected[alone.description.get("model")] += float(alone.calls_cost or 0)
    for alone in recount.decisions.call_less:
        expected[alone.description.get("model")] += float(alone.calls_cost or 0)
    rows = service.data("spend", by="model", layer="all")["rows"]
    found = {row["model"]: row["spend_usd"] for row in rows if row["model"] and row["spend_usd"]}
    assert found == pytest.approx({model: usd for model, usd in expected.items() if model and usd})


@pytest.mark.slow
@pytest.mark.parametrize("by", ["model", "kind,tool", "label.team"])
def test_each_figures_runs_add_up_to_it(counted, by):
    service, _ = counted
    answer = service.get("spend", by=by, selections=True, tz="Asia/Kathmandu", **{"from": "2026-03-04"})
    figures = {f"rows/{at}/": row for at, row in enumerate(answer["data"]["rows"][:4])} | {"": answer["data"]}
    for path, figure in figures.items():
        for name in ("spend_usd", "crashed_usd"):
            data = service.data("runs", **answer["selections"][path + name]["filters"], limit=10_000)
            listed = sum(row["spend_usd"] for row in data["rows"]) + data["outside_runs_usd"]
            assert data["spend_usd"] == figure[name] == pytest.approx(listed)
            assert data["runs"] == len(data["rows"])
