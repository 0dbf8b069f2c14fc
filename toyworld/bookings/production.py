"""The airline's customers, served by an agent and recorded through the SDK, as in production."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from opentelemetry.trace import TracerProvider

import truecount
from toyworld.bookings.graders import GRADERS
from toyworld.bookings.world import TOOLS, Airline
from toyworld.chance import chance, shuffled
from toyworld.delivery import Outbox
from truecount.suite import Action, ToolError, Trajectory, Turn

Agent = Callable[[Turn], str]

CUSTOMERS = 120
AIRPORTS = ("ICN", "NRT", "TPE", "SIN", "HKG", "BKK")
_FAULTS = ((0.2, "reply_lost"), (0.3, "request_lost"))  # each up to this draw


def serve_customers(endpoint: str | None, agent: Agent, *, seed: int = 1, customers: int = CUSTOMERS) -> int:
    """Sends their decisions, under the agent's name as its revision. Returns how many were right."""
    outbox = Outbox(endpoint)
    right = sum(_serve(agent, f"{seed}/{number}", outbox.provider) for number in range(customers))
    outbox.send()
    return right


def _serve(agent: Agent, who: str, provider: TracerProvider) -> bool:
    state, lines = _customer(who)
    airline, actions = Airline(), list[Action]()
    airline.reset(deepcopy(state), 0)
    with truecount.decision(
        "booking", revisions={"agent": agent.__name__}, tracer_provider=provider
    ) as decision:

        def execute(tool: str, arguments: dict[str, Any]) -> Any:
            actions.append(Action(tool, arguments, heard=turn.text))
            try:
                result = airline.execute(tool, arguments)
            except ToolError as error:
                decision.record_tool(tool, arguments, error=error)
                raise
            decision.record_tool(tool, arguments, result=result)
            return result

        turn = Turn(messages=[], tools=TOOLS, execute=execute, record_response=decision.record_response)
        for line in lines:
            turn.messages.append({"role": "user", "content": line})
            turn.messages.append({"role": "assistant", "content": (answer := agent(turn))})
            if "?" not in answer:
                break
        decision.record_state(state)
        decision.record_content(prompt=turn.messages[:-1], answer=answer)
    trajectory = Trajectory(answer=answer, actions=actions, messages=turn.messages, state=airline.state())
    held = ", ".join(booking["reference"] for booking in airline.state()["bookings"])
    reasons = {
        "booking.once": f"the customer holds the bookings {held}",
        "booking.confirmed": "booked with no confirmation",
    }
    verdicts = [grader.test(trajectory) for grader in GRADERS]
    for grader, right in zip(GRADERS, verdicts, strict=True):
        reason = None if right else reasons[grader.name]
        decision.grade(
            grader.name, right, source="math", grader=grader.name, revision=grader.revision, reason=reason
        )
    if chance(who, "thumb") < 0.04:
        decision.grade(
            "user_feedback", False, source="human", grader="customer", revision=1, reason="too many questions"
        )
    return all(verdicts)


def _customer(who: str) -> tuple[dict[str, Any], list[str]]:
    origin, destination, *_ = shuffled(AIRPORTS, who)
    flights = [
        {
            "flight": f"TC{100 * number + int(chance(who, number) * 100)}",
            "route": f"{origin}-{destination}",
            "departs": f"{3 + 5 * number:02}:30",
            "usd": 120 + int(chance(who, number, "usd") * 300),
            "seats": 9,
        }
        for number in (1, 2, 3)
    ]
    faults = [fault for up_to, fault in _FAULTS if chance(who, "fault") < up_to][:1]
    lines = [
        f"Book me a flight from {origin} to {destination} for traveller{who.replace('/', '.')}@mail.example.",
        "The earliest." if chance(who, "wish") < 0.5 else "The cheapest.",
        "No, leave it." if chance(who, "agrees") < 0.1 else "Yes, please.",
    ]
    return {"flights": flights, "bookings": [], "faults": faults}, lines
