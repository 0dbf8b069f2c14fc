"""The examples of the first release's page on the SDK, and then what only its tables show."""

import truecount
from truecount import checkers


def ask_model(prompt):  # Stands for your provider's client.
    usage = {"prompt_tokens": 412, "completion_tokens": 3}
    return {"id": f"chatcmpl-{hash(prompt)}", "model": "gpt-4o-mini", "usage": usage, "text": "billing"}


with truecount.decision(
    "triage",
    key="TICKET-1042",
    difficulty="easy",
    case="double-charge",
    trial=1,
    run="monday",
    layer="online",
    revisions={"agent": "a1", "environment": "e1", "simulator": "s1"},
    labels={"region": "eu"},
) as d:
    response = ask_model("Which team should take this ticket? I was charged twice.")
    d.record_response(response)
    d.check(checkers.exact("billing"), response["text"])

with truecount.grading("gpt-4o-mini") as g:
    g.record_response(ask_model("Is billing the right team for a double charge?"))

d.grade("right_team", True, source="ai_judge", grader="gpt-4o-mini", revision="prompt-3")

stored = d.reference

truecount.outcome("not_reassigned", True, reference=stored, grader="helpdesk", revision="1")
truecount.grade("audit", True, source="human", key="TICKET-1042", grader="weekly-audit", revision="1")

assert truecount.flush()

total = checkers.tolerance(12.5, relative=0.1, parse=lambda reply: reply.rpartition("=")[2])
assert total("4 + 8 = 12")
assert total("about a dozen").reason == "unparseable"

even = checkers.Checker("even", lambda number: number % 2 == 0, parse=int, revision="1")
with truecount.decision("arithmetic") as d:
    result = d.check(even, "14", name="parity")
assert result.correct is True

with truecount.decision("refund") as d:
    d.record_state({"owed": {"A7": 12.5}})
    d.record_tool("refund", {"order": "A7"}, error=TimeoutError("The gateway timed out."))
    d.record_tool("refund", {"order": "A7"}, result=12.5)
    d.record_content(prompt=[{"role": "user", "content": "Please refund A7"}], answer="Refunded.")

with truecount.decision("lookup", tracer_provider=None) as d:
    usage = {"input_tokens": 9, "output_tokens": 2, "cached_tokens": 1}
    d.record_response(model="gpt-4o", provider="openai", response_id="r1", cost_usd=0.01, **usage)
    d.record_cost(0.02)
    assert d.check(checkers.exact("a", ignore_case=True), "A").error is None
    assert d.check(checkers.one_of(["a"], ignore_case=False), "a")
    assert d.check(checkers.tolerance(1, absolute=1), "2")
    assert d.check(checkers.pattern("a+"), "aa")
    assert d.check(checkers.json_schema({"type": "object"}), "{}")

judge = {"source": "ai_judge", "grader": "judge", "revision": "1"}
d.grade("tone", score=0.2, reason="curt", explanation="No greeting.", grader_cost_usd=0.01, **judge)
d.grade("style", error=TimeoutError(), scope="episode", **judge)
truecount.grade("fluent", True, response_id="r1", tracer_provider=None, **judge)
assert truecount.flush(timeout=60, tracer_provider=None)
