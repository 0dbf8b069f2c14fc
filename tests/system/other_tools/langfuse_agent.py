"""A program that knows only Langfuse. It runs with Langfuse's SDK 4 or 5, and nothing of ours."""

import logging
import os

from langfuse import get_client, observe, propagate_attributes
from langfuse.openai import OpenAI

logging.basicConfig(level=logging.WARNING)
langfuse, name = get_client(), os.environ["OTEL_SERVICE_NAME"]
assert langfuse.auth_check()


def ask(ticket, **options):
    return OpenAI().chat.completions.create(
        model="gpt-4o-mini", messages=[{"role": "user", "content": ticket}], **options
    )


@observe(as_type="agent")
def wrapped(ticket):
    ask(ticket)
    list(ask(ticket, stream=True, stream_options={"include_usage": True}))
    assert langfuse.get_trace_url()
    return langfuse.get_current_trace_id()


with propagate_attributes(
    user_id="u-1", session_id=f"{name}-session", tags=["vip", "beta"], metadata={"customer": "acme"}
):
    first, second = wrapped("T-1"), wrapped("T-2")
    with langfuse.start_as_current_observation(
        name="by hand", as_type="generation", model="wren", input={"photo": "data:image/png;base64,aGVsbG8="}
    ) as call:
        call.update(usage_details={"input": 400, "cache_read_input_tokens": 600, "output": 50})
        call.score(name="exact", value="solved", data_type="CATEGORICAL", comment="As the customer asked")
        call.score(name="note", value="Could be shorter", data_type="TEXT")
with langfuse.start_as_current_observation(name="priced", as_type="generation", model="in-house") as call:
    call.update(usage_details={"input": 10, "output": 5}, cost_details={"input": 0.2, "output": 0.05})
    call.score_trace(name="unmapped", value=1)

langfuse.create_score(name="exact", value=0, trace_id=first, score_id=name, data_type="BOOLEAN")
langfuse.create_score(name="exact", value=0, trace_id=second)
langfuse.create_score(name="resolved", value=True, session_id=f"{name}-session")
langfuse.flush()
langfuse.create_score(name="exact", value=1, trace_id=first, score_id=name, data_type="BOOLEAN")
langfuse.shutdown()
