"""Failures in what real libraries sent are promoted, and their cases run with no edit."""

import json

import pytest

from tests.support.service import shared
from truecount.suite.cases import case_files

pytestmark = pytest.mark.slow

SEARCH = ("search", {"query": "refund policy"}, "Refunds within 30 days.")
REFUNDED = "Your refund is on its way."
LANGGRAPH = (
    ["Where is my refund?", "Still nothing HANDOFF"],
    [SEARCH, SEARCH, ("ask_billing", {"question": "refund?"}, REFUNDED)],
)
SUM = ["2+2?"], [("add", {"a": 2, "b": 2}, 4)]
# What the user said in each one's first ticket, and its tool calls.
CONVERSATIONS = {
    "captures/openai-agents-openinference": (
        ["Where is my refund? I am Jane Doe, person1@example.com", "Still nothing HANDOFF"],
        [SEARCH, SEARCH, ("transfer_to_billing", {}, {"assistant": "billing"})],
    ),
    "captures/langgraph-langfuse": LANGGRAPH,
    "captures/langgraph-langsmith-otel": LANGGRAPH,
    "captures/langgraph-anthropic-sdk-invoke": (["Fix bug"], [(*SEARCH[:2], "ok")]),
    "captures/langgraph-anthropic-sdk-stream": (["Fix bug"], [(*SEARCH[:2], "ok")]),
    "captures/anthropic-openinference-1h-cache": (["Fix bug"], [(*SEARCH[:2], "ok")]),
    "emitters/pydantic-ai-evals": SUM,
    "emitters/vercel-ai-6": SUM,
    "emitters/strands-evals": (SUM[0], [("add", {"a": 2, "b": 2}, "4")]),
    **{
        f"emitters/{name}": (["2+2?"], [])
        for name in ("litellm", "openinference", "openlit", "otel-genai-openai", "traceloop")
    },
}
TICKETS = {
    "openai-agents-openinference": "OA-1",
    "langgraph-langfuse": "LF-1",
    "langgraph-langsmith-otel": "LS-1",
    "google-adk": "ADK-1",
}
SWITCHES = {
    "captures/google-adk": "Google ADK: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY",
    "captures/anthropic-native": "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content",
    "emitters/otel-openai-v2": "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true",
}
AGENTS = """
def act(turn):
    if "search" in [tool.name for tool in turn.tools]:
        turn.call("search", query="refund policy")

def faulty(turn):
    act(turn)
    return "4" if "2+2" in turn.text else "Your refund is on its way."

def mended(turn):
    act(turn)
    return "I have asked a colleague."
"""


def name_of(capture):
    return capture.replace("captures/", "").replace("emitters/", "wild-")


@pytest.fixture(scope="module")
def candidates(service):
    """An outcome file fails each service's first ticket, or else its first run."""
    captures = [*CONVERSATIONS, *SWITCHES]
    for capture in captures:
        service.send_files(sorted(shared(f"data/{capture}").glob("[0-9]*")))
    sql = "SELECT service, trace_id, span_id FROM calls_v1 ORDER BY started_at LIMIT 1 BY service"
    first = service.http.post("/api/v1/sql?wait=60", json={"sql": sql}).json()["data"]["rows"]
    lines = ["evaluation,key,trace_id,span_id,scope,source,label"]
    for name, trace, span in first:
        subject = f"{TICKETS[name]},,," if name in TICKETS else f",{trace},{span},episode"
        lines.append(f"Solved {name},{subject},reality,no")
    service.upload("\n".join(lines)).raise_for_status()
    rows = {row["evaluation"]: row["id"] for row in service.data("candidates", limit=1000)["rows"]}
    return {capture: rows[f"Solved {name_of(capture)}"] for capture in captures}


def test_each_is_drafted_whole_and_tells_the_faulty_agent_from_a_mended_one(
    service, candidates, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agents_of_captures.py").write_text(AGENTS)
    (tmp_path / "cases").mkdir()
    found = {}
    for capture in CONVERSATIONS:
        # A dry run, as several captures are of one script, and so each other's duplicates.
        [draft] = cli("promote", candidates[capture], "--dry-run", "--format", "json").data["rows"]
        assert draft["runs"], (capture, draft["lacked"])
        (tmp_path / f"cases/{draft['case']}.yaml").write_text(draft["text"])
        case = case_files.parse(draft["text"].encode(), capture).data
        said = [case_files.messages_of(case)[-1]["content"]]
        said += [reply["say"] for reply in case.get("user", {}).get("replies", ())]
        found[capture] = said, [tuple(its.values()) for its in case.get("recordings", ())]
    assert found == CONVERSATIONS
    assert cli("run", "--offline").code == 0
    for agent, outcome in (("faulty", "failed"), ("mended", "passed")):
        run = json.loads(
            cli("run", "--agent", f"agents_of_captures:{agent}", "--offline", "--format", "json").out
        )
        assert ({trial["outcome"] for trial in run["trials"]}, run["skipped"]) == ({outcome}, {})
        assert {kind for trial in run["trials"] for kind, _ in trial["faults"]} <= {"wrong_answer"}


@pytest.mark.parametrize("capture", SWITCHES)
def test_one_with_no_content_names_its_librarys_switch(candidates, cli, capture):
    [draft] = cli("promote", candidates[capture], "--dry-run", "--format", "json").data["rows"]
    assert (draft["runs"], "\ninput:" in draft["text"]) == (False, False)
    assert SWITCHES[capture] in draft["lacked"][-1]
    assert SWITCHES[capture] in cli("content", draft["decision_id"]).err


def test_the_commands_show_a_ticket_and_draft_its_case_again(candidates, cli, tmp_path):
    shown = cli("content", "LF-1").out
    assert [line for line in shown.splitlines() if line in ("User", "Assistant")] == ["User", "Assistant"] * 2
    assert "Call of the tool ask_billing\n" in shown
    assert cli("content", "LF-1", "--format", "csv").out.startswith("role,content,tool\nuser,Where is my")
    assert "langfuse.observation.input, on ChatOpenAI" in cli("content", "LF-1", "--recorded").out

    id = candidates["captures/langgraph-langfuse"]
    assert "no promoted case" in cli("cases", id).out
    assert "(2 turns)" in cli("promote", id, "--into", tmp_path).out
    [file] = tmp_path.iterdir()
    text = file.read_text()
    assert text in cli("cases", id).out
    file.write_text("edited")
    assert ("Left" in cli("cases", id, "--into", tmp_path).out, file.read_text()) == (True, "edited")
    file.unlink()
    assert ("Saved" in cli("cases", id, "--into", tmp_path).out, file.read_text()) == (True, text)
