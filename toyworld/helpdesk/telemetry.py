"""Sends the tickets' traces. They are dated in the past, so they are written with OpenTelemetry itself."""

from datetime import datetime

from opentelemetry.trace import set_span_in_context

from toyworld.delivery import Outbox
from toyworld.helpdesk.tickets import Ticket

_SECOND = 10**9


def send(endpoint: str, tickets: list[Ticket]) -> None:
    outbox = Outbox(endpoint)
    tracer = outbox.provider.get_tracer("helpdesk")
    for ticket in tickets:
        described = {
            "gen_ai.operation.name": "invoke_agent",
            "augmentloop.decision.type": ticket.type,
            "truecount.key": ticket.key,
        } | ({"truecount.label.customer": ticket.customer} if ticket.customer else {})
        run = tracer.start_span("handle ticket", attributes=described, start_time=_ns(ticket.calls[0].time))
        for turn, call in enumerate(ticket.calls):
            usage: dict[str, str | int] = {
                "gen_ai.operation.name": "chat",
                "gen_ai.provider.name": "openai",  # whose form the bill has
                "gen_ai.request.model": call.model,
                "gen_ai.response.id": f"simulated-{ticket.key}-{turn}",
                "gen_ai.usage.input_tokens": call.input_tokens,
                "gen_ai.usage.output_tokens": call.output_tokens,
            }
            span = tracer.start_span(
                "chat", set_span_in_context(run), attributes=usage, start_time=_ns(call.time)
            )
            span.end(_ns(call.time) + 2 * _SECOND)
        run.end(_ns(ticket.calls[-1].time) + 3 * _SECOND)
    outbox.send()


def _ns(moment: datetime) -> int:
    return int(moment.timestamp()) * _SECOND
