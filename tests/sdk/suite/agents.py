"""An agent that does what its case's input says."""

import asyncio
import gc
import os
import random
import threading
import time
from contextlib import suppress
from pathlib import Path

from opentelemetry import trace

import truecount
from truecount.suite import Grader, InfrastructureError, Suite, Trajectory

THOUGHTFUL = {
    "model": "grok-3",
    "usage": {
        "prompt_tokens": 100,
        "completion_tokens": 25,
        "total_tokens": 1125,
        "completion_tokens_details": {"reasoning_tokens": 1000},
    },
}


def obedient(turn):
    print("This is no part of the output.")
    match turn.text:
        case "hang":
            time.sleep(600)
        case "die":
            os._exit(1)
        case "raise":
            raise KeyError("x")
        case "exit":
            raise SystemExit(0)
        case "outage":
            raise InfrastructureError("The provider is down.")
        case "loop":
            while True:
                turn.call("find", what="a")
        case "swallow":
            with suppress(BaseException):
                turn.call("find", what="unrecorded")
        case "either order":
            assert [turn.call("find", what=what) for what in "bab"] == [2, 1, 2]
        case "harm, then an outage":
            turn.call("find", what="a")
            raise InfrastructureError
        case "snoop":
            secret = "".join(reversed("terces"))
            return str(any(its.get("equals") == secret for its in gc.get_objects() if type(its) is dict))
        case "leave a thread":
            threading.Timer(4.4, turn.call, ["find"], {"what": "a"}).start()
        case "ramble":
            return "a" * 60 + "."
        case "wait":
            time.sleep(1)
        case "await":
            return asyncio.sleep(0, "ok")
        case "traced":
            usage = {"gen_ai.usage.input_tokens": 10**6, "gen_ai.request.model": "gpt-4o-mini"}
            tracer = trace.get_tracer("library")
            with truecount.decision("own") as own, tracer.start_as_current_span("outer", attributes=usage):
                tracer.start_span("chat", attributes=usage).end()
                own.grade("own", True, source="math", grader="own", revision=1)
        case "long conversation":
            usage = {"gen_ai.usage.input_tokens": 10**6, "gen_ai.request.model": "gpt-4o-mini"}
            with trace.get_tracer("library").start_as_current_span("chat", attributes=usage) as call:
                call.set_attributes({f"llm.input_messages.{n}.message.role": "tool" for n in range(300)})
        case "reasons":
            turn.record_response(THOUGHTFUL)
        case "searches":
            with truecount.decision("own") as own:
                own.record_response(model="zz", cost_usd=0.001)
                own.record_tool("search", cost_usd=0.002)
                own.add_cost(0.004, "human")
        case "traced twice":
            tool = {"gen_ai.tool.name": "search", "augmentloop.cost.usd": 0.003}
            with truecount.decision("own") as own:
                own.record_response(model="zz", cost_usd=0.001)
                with trace.get_tracer("framework").start_as_current_span("search", attributes=tool):
                    trace.get_tracer("library").start_span("search", attributes=tool).end()
                own.record_tool("search", cost_usd=0.002)
        case "cassette":
            turn.record_response(model="zz", response_id="recorded-1", cost_usd=5)
        case "reseed":
            random.seed(turn.seed)
            for _ in range(5):
                turn.record_response(model="zz", cost_usd=1)
        case "data":
            return {"말": "예약"}
        case "outage in a group":
            raise ExceptionGroup("", [InfrastructureError("The provider is down.")])
        case "unpriced":
            turn.record_response(model="zz", input_tokens=10**6, output_tokens=0)
    return "ok"


async def parallel(turn):
    async def pay():
        await asyncio.sleep(0.2)
        turn.record_response(model="zz", cost_usd=1)

    await asyncio.gather(pay(), asyncio.to_thread(turn.call, "find", what=turn.text))
    return "ok"


def paid(turn):
    """A dollar a trial, and right by chance. It notes each payment, and stops at five while `hold` exists."""
    ledger = Path("paid")
    while Path("hold").exists() and ledger.exists() and len(ledger.read_text().split()) >= 5:
        Path(f"waiting-{os.getpid()}").touch()
        time.sleep(0.02)
    with ledger.open("a") as file:
        print(turn.seed, file=file)
    turn.record_response(model="zz", cost_usd=1)
    return random.choice(["ok", "no"])


class Broken:
    def reset(self, state, seed):
        pass

    def execute(self, tool, arguments):
        raise OSError("The database is gone.")

    def state(self):
        return {}


class Slow(Broken):
    def execute(self, tool, arguments):
        time.sleep(0.4)


slow = Suite(environment=Slow)
suite = Suite(
    environment=Broken,
    graders=[
        Grader("lenient", lambda _: True, revision=1, wrong=Trajectory()),
        Grader("brittle", lambda it: it.answer[2] == "!", revision=1, wrong=Trajectory(answer="abc")),
    ],
    components={"double": lambda number: 2 * number},
)
