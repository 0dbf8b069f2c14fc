"""/explain, on the real engine."""

import csv
import io
import re
import shlex
import time
from datetime import datetime

import pytest

from tests.oracle.traffic import CONFIG, scenarios
from tests.support.cases import FAIL, PASS, problem
from tests.support.paths import ROOT
from tests.support.records import SECOND, Case, send
from truecount_api.answers.books.explain.parameters import ExplainParameters
from truecount_queries import periods
from truecount_queries.templates import statements

pytestmark = pytest.mark.slow

DAY = 86_400
MONTHS = {"baseline": "2026-03", "candidate": "2026-04"}
SMALL, LARGE = "gpt-4o-mini", "gpt-4o"
EASY = {"decision_type": "easy", "count": 20, "wrong": 2, "model": SMALL, "input": 1000, "output": 100}
HARD = {"decision_type": "hard", "count": 10, "wrong": 5, "model": LARGE, "input": 4000, "output": 900}
HARD |= {"tool_usd": 0.01}
STATED = {"model": "zz-unlisted", "input": None, "output": None, "cost": 0.5}


def add(
    case,
    at,
    count,
    wrong,
    decision_type,
    calls=1,
    tool_usd=None,
    episode_usd=None,
    ungraded=0,
    strict=False,
    **call,
):
    """Runs of an agent, each with a ticket of its own as a label."""
    for number in range(count + ungraded):
        name = str(len(case.records))
        about = {"decision_type": decision_type, "truecount.label.ticket": name, "cost": episode_usd}
        about |= {key: call.get(key) for key in ("truecount.label.team", "agent_revision", "conversation")}
        case.span(f"{name}/agent", at=at, op="invoke_agent", **about)
        for step in range(calls):
            case.span(f"{name}/{step}", f"{name}/agent", op="chat", **call)
        if tool_usd:
            case.span(f"{name}/tool", f"{name}/agent", tool="search", cost=tool_usd)
        if number < count:
            case.log(f"{name}/agent", **FAIL if number < wrong else PASS)
        if strict:
            case.log(f"{name}/agent", **(FAIL if number % 2 else PASS) | {"evaluation": "strict"})


def months(name, before, after):
    case = Case(name)
    for at, revision, groups in ((0, "v1", before), (31 * DAY, "v2", after)):
        for group in groups:
            add(case, at, agent_revision=revision, **group)
    return case


RED, BLUE = ({"decision_type": "one", "truecount.label.team": team} for team in ("red", "blue"))
WORLDS = {
    "mix: of types": ([EASY, HARD], [EASY, HARD, HARD, HARD]),
    "mix: of a label": ([EASY | RED, HARD | BLUE], [EASY | RED, HARD | BLUE, HARD | BLUE, HARD | BLUE]),
    "mix: one appears": ([EASY], [EASY, HARD]),
    "mix: one vanishes": ([EASY, HARD], [EASY]),
    "calls: beside a tool": ([EASY, HARD], [EASY, HARD | {"calls": 3}]),
    "calls: of stated cost": ([EASY | STATED], [EASY | STATED | {"calls": 2}]),
    "calls: that only an episode prices": (
        [EASY | {"model": "zz-unlisted", "episode_usd": 1.0}],
        [EASY | {"model": "zz-unlisted", "episode_usd": 2.0, "calls": 2}],
    ),
    "tokens: output": ([EASY, HARD], [EASY | {"output": 700}, HARD | {"output": 2000}]),
    "tokens: of stated cost": ([EASY | {"cost": 0.0015}], [EASY | {"output": 300, "cost": 0.0025}]),
    "model: all switch": ([EASY, HARD], [EASY | {"model": LARGE}, HARD]),
    "model: half switch": ([EASY, EASY], [EASY, EASY | {"model": LARGE}]),
    "caching: of prompts": ([EASY, HARD], [EASY, HARD | {"cache_read": 3000}]),
    "rates: stated": ([EASY | {"cost": 0.1}, HARD], [EASY | {"cost": 0.3}, HARD]),
    "rates: newly stated": ([EASY], [EASY | {"cost": 0.3}]),
    "rates: stated by a provider": ([EASY], [EASY | {"cost": 0.3, "gen_ai.provider.name": "openai"}]),
    "rates: with no tokens": ([EASY | STATED], [EASY | STATED | {"cost": 0.2}]),
    "other_costs: from zero": ([EASY, HARD], [EASY | {"tool_usd": 0.05}, HARD]),
    "other_costs: an episode's": ([EASY | {"calls": 2}], [EASY | {"calls": 2, "episode_usd": 0.05}]),
    "correctness: to zero": ([EASY, HARD], [EASY, HARD | {"wrong": 10}]),
}
OTHERS = {
    "steady": ([EASY, HARD], [EASY | {"wrong": 3}, HARD]),
    "none right": ([EASY], [EASY | {"wrong": 20}]),
    "less graded": ([EASY], [EASY | {"ungraded": 20}]),
    "a type ungraded": (
        [EASY | {"ungraded": 10}, HARD],
        [EASY | {"count": 30}, HARD | {"count": 0, "ungraded": 10}],
    ),
    "a grader stops": ([EASY | {"strict": True}], [EASY]),
    "tokens appear": ([EASY | STATED], [EASY | STATED | {"input": 1000, "output": 100}]),
}
UNTIDY = scenarios(5, 300)


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve(CONFIG.toml, CONFIG.files)
    records = [its for name, sides in (WORLDS | OTHERS).items() for its in months(name, *sides).records]
    records += [record for case in UNTIDY for record in case.records]
    # In two rounds, so that the queries meet rows that were taken back.
    for half in (records[::2], records[1::2]):
        send(service, half)
        service.get("spend")
    return service


@pytest.mark.parametrize("name", WORLDS)
def test_the_one_thing_that_changed_is_the_whole_change(service, name):
    data, effect = service.data("explain", service=name, **MONTHS), name.partition(":")[0]
    change = data["change_usd"]
    assert abs(change) > 1e-4
    whole = {effect: change} | ({"price": change} if effect in data["price_parts"] else {})
    found = data["effects"] | data["price_parts"]
    assert found == pytest.approx(dict.fromkeys(found, 0) | whole, abs=abs(change) * 1e-9)


@pytest.mark.parametrize(
    "asked",
    [
        {},
        {"by": "model,label.team", "source": "provable", "layer": "all"},
        {"by": "service", "level": "step", "layer": "all", "source": "provable"},
        {"by": "decision_type", "evaluation": "exact", "tz": "Asia/Kathmandu", "limit": 1},
    ],
    ids=str,
)
def test_in_untidy_traffic_the_effects_lead_from_one_headline_to_the_other(service, asked):
    spans = {"baseline": ("2020-01-01", "2026-03-06"), "candidate": ("2026-03-06", "2026-03-30")}
    data = service.data("explain", **{side: "..".join(ends) for side, ends in spans.items()}, **asked)
    filters = {name: value for name, value in asked.items() if name not in ("by", "limit")}
    for side, (start, end) in spans.items():
        assert data[side] == service.data("headline", **{"from": start, "to": end}, **filters)
    change = data["candidate"]["cost_per_correct_usd"] - data["baseline"]["cost_per_correct_usd"]
    rows = data["rows"] + [data["rest"]] * ("limit" in asked)
    assert data["change_usd"] == change
    for parts in (data["effects"].values(), [row["change_usd"] for row in rows]):
        assert sum(parts) == pytest.approx(change, rel=1e-11)
    assert sum(data["price_parts"].values()) == pytest.approx(data["effects"]["price"])
    assert sum(row["candidate"]["decisions"] for row in rows) == data["candidate"]["decisions"]


def test_a_slice_is_named_and_opens_its_decisions(service):
    answer = service.get("explain", service="mix: of a label", selections=True, **MONTHS)
    data = answer["data"]
    assert (data["by"], data["by_basis"]) == (["label.team"], "explains_most")
    assert data["rows"][0]["label.team"] == "blue"
    for path, size in (("rows/0/baseline/decisions", 10), ("rows/0/candidate/correct", 15)):
        selection = answer["selections"][path]
        assert service.data("total", **selection["filters"])["decisions"] == selection["decisions"] == size
    for sql in statements(answer["query"]["sql"]):
        assert service.http.post("/api/v1/sql", json={"sql": sql}).json()["data"]["rows"]


def test_the_sentence_and_the_command(service, cli):
    flags = ["--service", "tokens: of stated cost", "--candidate", "2026-04"]
    assert " ".join(cli("explain", *flags).out.split()).startswith(
        "The cost per correct decision rose 66.7%, from $0.001667 in March 2026 to $0.002778 in April 2026,"
        " because calls used more tokens."
    )
    flags = ["--service", "mix: one vanishes", "--baseline", "2026-03"]
    assert re.search(r"hard \(gone\) +mix +33.3% > 0%", cli("explain", *flags).out)
    rows = list(csv.DictReader(io.StringIO(cli("explain", *flags, "--format", "csv").out)))
    assert [(row["decision_type"], row["effects_calls"]) for row in rows] == [
        ("hard", "0.0"),
        ("easy", "0.0"),
    ]


def test_the_guides_examples(cli):
    [block] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guides/explain.md").read_text(), re.S)
    for line in block.splitlines():
        result = cli(*shlex.split(line, comments=True)[1:])
        assert result.code == 0, result.err
        assert "2026-03" not in line or result.out.startswith("The cost per correct decision"), line


def test_a_small_change_is_within_noise(service):
    answer = service.get("explain", service="steady", **MONTHS)
    assert answer["data"]["sentence"].endswith(
        "less often correct, though a change of this size is within noise."
    )
    assert [its["code"] for its in answer["warnings"]] == ["within_noise"]


def test_repeats_within_conversations_are_no_evidence(service):
    for name, shared in (("apart", False), ("together", True)):
        case = Case(name)
        for at, wrong in ((0, 0), (31 * DAY, 30)):
            for talk, failures in enumerate((0, 0, wrong)):
                add(case, at, 30, failures, "one", cost=1.0, conversation=f"{at} {talk}" if shared else None)
        send(service, case.records)
        assert service.data("explain", service=name, **MONTHS)["within_noise"] is shared


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("none right", "No decision in April 2026 was correct"),
        ("absent", "No decision in March 2026 has a math"),
    ],
)
def test_a_period_with_nothing_correct_gives_null_and_a_reason(service, cli, name, reason):
    answer = service.get("explain", service=name, **MONTHS)
    data = answer["data"]
    assert (data["change_usd"], data["effects"], data["rows"]) == (None, None, [])
    assert data["reason"].startswith(reason)
    assert "nothing_correct" in [its["code"] for its in answer["warnings"]]
    assert cli("explain", "--service", name, "--baseline", "2026-03").out.startswith(reason)


def test_less_grading_is_warned_of_but_not_less_work(service):
    assert "less_graded" in service.warnings("explain", service="less graded", **MONTHS)
    for name in ("mix: one vanishes", "mix: one appears"):
        assert "less_graded" not in service.warnings("explain", service=name, **MONTHS)


@pytest.mark.parametrize(
    ("name", "what"),
    [
        ("a type ungraded", "calls of the type hard are graded"),
        ("a grader stops", "decisions of the type easy are graded by strict"),
    ],
)
def test_less_grading_is_found_where_the_graded_share_of_calls_is_the_same(service, name, what):
    answer = service.get("explain", service=name, **MONTHS)
    message = f"In April 2026, 0% of the {what}, against 100% in March 2026. That alone can move the figure."
    assert message in [its["message"] for its in answer["warnings"] if its["code"] == "less_graded"]
    assert answer["data"]["sentence"].endswith("but the periods were not graded alike.")


def test_calls_that_start_to_state_their_tokens_change_nothing(service):
    data = service.data("explain", service="tokens appear", **MONTHS)
    assert not any((data["effects"] | data["price_parts"]).values())


def test_outcomes_that_are_still_due_are_warned_of(service):
    case = Case("late", time.time_ns() - 60 * SECOND)
    for day in range(4, 24):
        case.span(f"{day}/call", at=-day * DAY, op="chat", cost=1.0)
        case.log(f"{day}/call", at=(3 - day) * DAY, **PASS)
    send(service, case.records)
    assert "outcomes_pending" in service.warnings("explain", service="late", candidate="10d..")
    assert "outcomes_pending" not in service.warnings("explain", service="late", candidate="10d..4d")


@pytest.mark.parametrize(
    "asked",
    [
        {"baseline": "2026-13"},
        {"baseline": "2026-03", "candidate": "2026-03-31.."},
        {"candidate": "2026-03", "from": "7d"},
        {"candidate": "..2026-03-01"},
        {"baseline": "7d.."},
        {"by": "day"},
    ],
    ids=str,
)
def test_bad_questions_are_refused(service, asked):
    assert problem(service.http.get("/api/v1/explain", params=asked)) == (422, "invalid_parameter")


@pytest.mark.parametrize(
    ("asked", "ends"),
    [
        ({}, ["2025-11-01T00", "2025-12-01T00", "2026-01-01T00"]),
        ({"baseline": "2026-02", "tz": "Europe/Paris"}, ["2026-01-31T23", "2026-02-28T23", "2026-03-31T22"]),
        ({"baseline": "2026-Q1"}, ["2026-01-01T00", "2026-04-01T00", "2026-07-01T00"]),
        ({"candidate": "2026-Q1"}, ["2025-10-01T00", "2026-01-01T00", "2026-04-01T00"]),
        ({"baseline": "..2026-01-01"}, ["1970-01-01T00", "2026-01-01T00", "2100-02-01T00"]),
        ({"from": "2026-01-08", "to": "2026-01-10"}, ["2026-01-06T00", "2026-01-08T00", "2026-01-10T00"]),
        ({"candidate": "7d.."}, ["2026-01-01T12", "2026-01-08T12", "2100-02-01T00"]),
    ],
    ids=str,
)
def test_a_period_that_is_left_out_adjoins_the_other(asked, ends):
    now = periods.nanoseconds(datetime.fromisoformat("2026-01-15T12:00Z"))
    before, after = ExplainParameters.model_validate(asked).spans(now)
    assert before.end == after.start
    assert [periods.rfc3339(its)[:13] for its in (*before, after.end)] == ends
