"""From a candidate to a case, and from its fix back to the rate online."""

import json

import pytest

from tests.support.cases import FAIL, PASS, problem
from tests.support.records import Case, send
from truecount.suite.cases import case_files

from .test_masking import PERSONAL
from .traffic import DAY, post, promoted, queue, ran, reviewed

pytestmark = pytest.mark.slow

ECHO = """
import re
from truecount.suite import Grader, Suite, Trajectory

def agent(turn):
    return turn.call("get_user", email=re.search(r"\\S+@\\S+org|\\S+@example.com", turn.text)[0])["plan"]

suite = Suite(graders=[Grader("exact", lambda it: it.answer == "gold", revision=1, wrong=Trajectory())])
"""


@pytest.fixture(scope="module")
def service(shared_serve):
    return shared_serve("[redact]\nmember = 'VIP [A-Z][a-z]+ [0-9]+'\nborn = '[0-9]{4}-[0-9]{2}-[0-9]{2}'")


def drafted(service, case, **parameters):
    send(service, case.records)
    [draft] = promoted(service, queue(service, case)[0], **parameters)
    return case_files.parse(draft["text"].encode(), "draft").data, draft


def test_planted_data_is_in_no_candidate_case_or_export_and_the_case_still_runs(
    service, case, cli, tmp_path, monkeypatch
):
    planted = [PERSONAL[0], "VIP Quillon 77", *PERSONAL[1:]]
    everything = " , ".join(planted)
    tools = [("get_user", {"email": PERSONAL[0]}, {"plan": "gold", "all": planted, PERSONAL[0]: everything})]
    for _ in range(5):
        ran(case, tools=["get_user"])
    ran(case, everything, tools=tools, asked=everything, answer=everything, state={"notes": planted})
    send(service, case.records)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "echoing.py").write_text(ECHO)
    [row] = queue(service, case)
    shown = [
        json.dumps(row, ensure_ascii=False),
        cli("candidates", row["id"]).out,
        cli("promote", row["id"]).out,
    ]
    suite = ["--suite", "echoing:suite"]
    assert cli("export", "inspect", *suite).code == cli("export", "harbor").code == 0
    assert cli("run", *suite, "--agent", "echoing:agent", "--offline").code == 0
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    text = "".join([*shown, *(path.read_text() for path in files), json.dumps(service.data("loop"))])
    assert len(files) > 15
    assert "Quillon" not in text
    assert [value for value in planted if value in text or json.dumps(value)[1:-1] in text] == []


def test_a_plain_answer_is_a_replay_that_forbids_it(service, case):
    ran(case, "mismatch", asked="Which team?", answer="sales")
    data, draft = drafted(service, case)
    assert (data["input"], [its["mode"] for its in draft["modes"]]) == ("Which team?", ["replay"])
    assert data["expected"]["outcomes"][0]["answer"] == {"never": ["sales"]}
    assert [line[:16] for line in draft["lacked"]] == ["The right answer"]


@pytest.mark.parametrize(
    ("messages", "answer", "lacked"),
    [
        (
            '[{"role": "user", "content": "Write to ada@ma',
            "no",
            ["The input (", "The end of ", "The right a", "To record w"],
        ),
        ('[{"parts": [{"content": "Who?"}, {"type": "blob"}]}]', "no", ["The input's", "The right a"]),
        ("Who?", None, ["The answer ", "The right a", "To record w"]),
    ],
)
def test_a_draft_owns_up_to_content_that_is_not_whole(service, messages, answer, lacked):
    case = Case(f"partial {len(messages)}")
    ran(case, "wrong", answer=answer, **{"gen_ai.input.messages": messages})
    send(service, case.records)
    [draft] = promoted(service, queue(service, case)[0], dry_run=True)
    assert [line[:11] for line in draft["lacked"]] == lacked
    assert "ada@" not in draft["text"]


def test_an_opinion_calls_for_a_judge_whose_prompt_is_not_the_input(service, case):
    root = ran(case, "rude", grade={"source": "ai_judge"}, asked="Hello", answer="Go away")
    turns = json.dumps([{"role": "user", "content": "The key"}] * 3)
    case.span(f"{root}-judge", root, op="chat", grader=True, **{"gen_ai.input.messages": turns})
    data, draft = drafted(service, case)
    assert (data["input"], draft["modes"][0]["mode"]) == ("Hello", "judge")


def test_openinferences_shape_and_a_conversation(service, case):
    said = [("system", "Be brief."), ("user", "Cancel it"), ("assistant", "Sure?"), ("user", "Yes")]
    messages = {
        f"llm.input_messages.{at}.message.{part}": text
        for at, pair in enumerate(said)
        for part, text in zip(("role", "content"), pair, strict=True)
    }
    case.span(
        "run", decision_type=case.name, **{"openinference.span.kind": "AGENT", "input.value": "Cancel it"}
    )
    case.span("call", "run", cost=1.0, **{"openinference.span.kind": "LLM"}, **messages)
    case.span(
        "tool", "run", **{"tool.name": "cancelOrder", "input.value": '{"id": 7}', "output.value": "done"}
    )
    case.event("run", **FAIL)
    data, draft = drafted(service, case)
    assert [message["content"] for message in data["input"]] == ["Be brief.", "Cancel it"]
    assert data["user"] == {"replies": [{"when": "?", "say": "Yes"}]}
    assert data["recordings"] == [{"tool": "cancelOrder", "arguments": {"id": 7}, "result": "done"}]
    assert [its["mode"] for its in draft["modes"]] == ["environment", "simulated_user", "invariant"]
    assert "truecount.state.initial" in draft["lacked"][0]


def test_a_trace_with_no_content_says_what_it_lacked(service, case, cli, tmp_path):
    ran(case, "../../x; rm -rf", tools=["find"], decision_type="../../x")
    send(service, case.records)
    [row] = service.data("candidates", decision_type="../../x")["rows"]
    result = cli("promote", row["id"], "--into", tmp_path)
    assert "The input" in result.out
    assert "1 of its tool calls" in result.out
    [file] = tmp_path.iterdir()
    assert ("cannot run yet" in result.out, "cannot_run" in result.err) == (True, True)
    assert "input:" not in file.read_text()
    refusal = cli("run", tmp_path, "--offline").err
    assert f"{file}, line 1: input: it is missing." in refusal
    assert "gen_ai.input.messages" in refusal

    # Once content is on, the next failure is promoted with no more ado.
    ran(case, "../../x; rm -rf", decision_type="../../x", asked="Now recorded", answer="no")
    send(service, case.records)
    [draft] = promoted(service, row)
    assert (draft["runs"], "Now recorded" in draft["text"]) == (True, True)
    assert problem(post(service, row, "promote")) == (409, "duplicate_case")


def test_a_ticket_is_held_against_its_own_services_correct_tickets(service, case):
    def ticket(key, tools, grade):
        for turn, called in enumerate((["find"], tools)):
            said = (
                {"role": "user", "content": f"Turn {turn} of {key}"},
                {"role": "assistant", "content": "Done"},
            )
            root = f"{key}-{turn}/run"
            case.span(root, op="invoke_agent", key=key)
            content = {
                f"gen_ai.{side}.messages": json.dumps([its])
                for side, its in zip(("input", "output"), said, strict=True)
            }
            case.span(f"{root}-call", root, op="chat", model="zz", cost=1.0, **content)
            for tool in called:
                case.span(f"{root}-{tool}", root, tool=tool, **{"input.value": "{}", "output.value": "ok"})
        case.log(key=key, **grade | {"source": "reality", "evaluation": "Solved"})

    ticket("lost", [], FAIL)
    for number in range(5):
        ticket(f"paid{number}", ["refund"], PASS)
    another = Case("another service")
    ran(another, tools=["greet"], decision_type=None)
    send(service, [*case.records, *another.records])
    [row] = service.data("candidates", evaluation="Solved", queue="failure")["rows"]
    [draft] = promoted(service, row)
    data = case_files.parse(draft["text"].encode(), "draft").data
    assert (data["input"], data["user"]) == ("Turn 0 of lost", {"replies": [{"say": "Turn 1 of lost"}]})
    assert (data["expected"]["required"], draft["runs"]) == ([{"tool": "find"}, {"tool": "refund"}], True)


def test_a_duplicate_is_refused(service, case, cli, tmp_path):
    for reason, asked in (
        ("a", "Write to ada@mail.example"),
        ("a", "Another"),
        ("b", "write to  bo@mail.example"),
    ):
        ran(case, reason, asked=asked, answer="no", at=0)
    send(service, case.records)
    a, b = queue(service, case)
    assert len(promoted(service, a, cases=5)) == 2
    assert (
        problem(post(service, a, "promote"))
        == problem(post(service, b, "promote"))
        == (409, "duplicate_case")
    )
    assert len(promoted(service, a, cases=5, dry_run=True)) == 2
    assert "duplicate_case" in cli("promote", a["id"], "--dry-run").err
    (tmp_path / "other.yaml").write_text("{version: 1, id: other, input: another, expected: {}}")
    assert "promoted already" in cli("promote", a["id"], "--into", tmp_path).err
    assert queue(service, case, status="promoted")[0]["factors"]["coverage_gap"] == pytest.approx(1 / 3)
    assert [row["action"] for row in service.data("reviews")["rows"][:4]] == ["refuse"] * 3 + ["promote"]

    reviewed(service, a, "reopen")
    assert len(promoted(service, a, cases=5)) == 2

    ran(case, "c", asked="Never run", answer="no")
    send(service, case.records)
    (tmp_path / "mine.yaml").write_text("{version: 1, id: mine, input: never run, expected: {}}")
    [c] = [row for row in queue(service, case) if row["reason"] == "c"]
    result = cli("promote", c["id"], "--into", tmp_path)
    assert (result.code, "mine.yaml gives an agent the same" in result.err) == (2, True)


def test_a_fix_is_followed_and_reopened_when_the_failure_returns(service, case, cli):
    def fix():
        send(service, case.records)
        [found] = [its for its in service.data("loop")["rows"] if its["candidate"] == row["id"]]
        return found

    for number in range(60):
        ran(case, "lost" if number % 4 == 0 else None, asked=f"q{number}", answer="no", agent_revision="v1")
    send(service, case.records)
    [row] = queue(service, case)
    promoted(service, row)
    assert (fix()["status"], fix()["verdict"], fix()["after"]) == ("promoted", None, None)
    assert problem(post(service, row, "review", action="fixed", agent_revision="v2")) == (
        422,
        "unknown_value",
    )

    for number in range(60):
        ran(case, agent_revision="v2", at=DAY + number * 5)
    send(service, case.records)
    reviewed(service, row, "fixed", agent_revision="v2")
    found = fix()
    assert (found["status"], found["before"]["rate"], found["after"]["rate"]) == ("fixed", 0.25, 0)
    same = service.data(
        "compare", by="agent_revision", baseline="v1", candidate="v2", decision_type=case.name
    )
    assert found["verdict"] == "better"
    assert f"{row['id']},fixed," in cli("loop", "--format", "csv").out
    assert all(found[name] == same[name] for name in ("verdict", "difference", "difference_ci", "p_value"))
    assert queue(service, case) == []

    # The old revision fails while the new one is rolled out.
    ran(case, "lost", asked="old", answer="no", agent_revision="v1")
    ran(case, agent_revision="v2")
    assert (fix()["status"], fix()["before"]["failures"], fix()["after"]["failures"]) == ("fixed", 16, 0)

    ran(case, "lost", asked="again", answer="no", agent_revision="v3")
    assert (fix()["status"], fix()["after"]["failures"]) == ("reopened", 1)
    assert [(its["status"], its["factors"]["coverage_gap"]) for its in queue(service, case)] == [
        ("reopened", 1)
    ]


@pytest.mark.parametrize(
    ("evaluation", "kept", "why"),
    [("exact", 2, "fewer of its calls are graded"), ("user_feedback", 1000, "No feedback of any kind")],
)
def test_a_failure_that_is_no_longer_looked_for_is_not_better(service, evaluation, kept, why):
    case = Case(f"unwatched {evaluation}")
    for number in range(40):
        ran(case, "lost" if number % 4 == 0 else None, grade={"evaluation": evaluation})
    for number in range(1, 81):
        ran(case, grade={"evaluation": "another" if number % kept else evaluation}, at=DAY)
    send(service, case.records)
    [row] = queue(service, case)
    reviewed(service, row, "fixed", at="2026-03-03")
    [found] = [its for its in service.data("loop")["rows"] if its["candidate"] == row["id"]]
    assert (found["verdict"], why in found["why"]) == ("inconclusive", True)


@pytest.mark.parametrize(("since", "has_moved"), [("mislaid", True), (None, False)])
def test_a_failure_that_is_only_worded_anew_is_pointed_out(service, since, has_moved):
    case = Case(f"reworded {since}")
    for at, reason in ((0, "lost"), (DAY, since)):
        for number in range(40):
            ran(case, reason if number % 2 else None, at=at)
    send(service, case.records)
    [row] = [its for its in queue(service, case) if its["reason"] == "lost"]
    reviewed(service, row, "fixed", at="2026-03-03")
    [found] = [its for its in service.data("loop")["rows"] if its["candidate"] == row["id"]]
    assert (found["verdict"], "for other reasons" in found["why"]) == ("better", has_moved)
