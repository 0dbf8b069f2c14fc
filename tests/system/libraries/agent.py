"""A support agent as a user would write it. `test_live.py` runs it in an environment of its own."""

import os
import sys

import truecount
from truecount import checkers


def stay_on_this_machine(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        if address[0] not in ("127.0.0.1", b"127.0.0.1"):
            print(f"Refused to reach {address}", file=sys.stderr)
            os._exit(1)  # A library could swallow an exception.


def handle_tickets():
    from openai import BadRequestError, OpenAI
    from openinference.instrumentation.openai import OpenAIInstrumentor
    from pydantic_ai import Agent

    # Both instrument the agent's calls, so each of those is on the wire twice.
    OpenAIInstrumentor().instrument()
    Agent.instrument_all()
    client, agent = OpenAI(), Agent("openai-chat:gpt-4o-mini", name="support")

    @agent.tool_plain
    def look_up_order() -> str:
        return "charged twice"

    def ask(model, text, **options):
        return client.chat.completions.create(
            model=model, messages=[{"role": "user", "content": text}], **options
        )

    for ticket, team in (("T-1", "billing"), ("T-2", "shipping")):
        with truecount.decision("resolve", key=ticket) as resolving:
            answer = agent.run_sync(ticket).output
            resolving.check(checkers.exact(team), answer)
            with truecount.grading("gpt-4o"):
                ask("gpt-4o", f"judge {ticket}")
            resolving.grade("helpful", True, source="ai_judge", grader="gpt-4o", revision="1")

    with truecount.decision("triage") as triage:
        try:
            ask("retired-model", "T-3")
        except BadRequestError:
            stream = ask("gpt-4.1", "T-3", stream=True, stream_options={"include_usage": True})
        answer = "".join(choice.delta.content or "" for chunk in stream for choice in chunk.choices)
        triage.check(checkers.exact("billing"), answer)

    ask("gpt-4.1", "never graded")
    print(triage.reference)


def report_outcomes(reference):
    truecount.outcome("stayed_closed", True, key="T-1", grader="helpdesk", revision="1")
    truecount.outcome("stayed_closed", False, reference=reference, grader="helpdesk", revision="1")


if __name__ == "__main__":
    sys.addaudithook(stay_on_this_machine)
    if sys.argv[1:]:
        report_outcomes(sys.argv[1])
    else:
        handle_tickets()
    assert truecount.flush()
