"""The process in which an agent plays trials. It is sent what is given, and never what is expected."""

import asyncio
import inspect
import json
import os
import random
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from dataclasses import asdict, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import truecount
from truecount.suite.cases.case_files import digest
from truecount.suite.interface import InfrastructureError, Turn
from truecount.suite.metering.estimates import estimate
from truecount.suite.metering.spans import Meter
from truecount.suite.playing import loading, refusals, users
from truecount.suite.playing.endpoints import ChatModel, Endpoint, Sandbox
from truecount.suite.playing.episode import Ended, Episode, Event, described
from truecount.suite.playing.isolation import take_over_tracing
from truecount.suite.results import Call, Cost
from truecount.suite.settings import Setup, is_url

# Who is running: the agent, the environment or the user. It is kept for each thread, since one of the agent's
# threads may call its model while another is inside a tool.
_part = ContextVar("part", default="agent")


class Player:
    def __init__(self, setup: Setup, send: Callable[[Event], None]) -> None:
        self._setup = setup
        self._send = send
        self._meter = Meter()
        take_over_tracing(self._meter)
        self._suite = loading.suite_at(setup.suite)
        self._loop = asyncio.Runner()  # one for all trials, since an agent's clients are bound to it
        assert setup.agent
        if is_url(setup.agent):
            marked = {"baggage": f"truecount.layer={setup.layer}"}
            endpoint = Endpoint(setup.agent, "TRUECOUNT_AGENT_KEY", marked)
            self._agent: Any = ChatModel(endpoint, setup.model, self._wait, self._note_refusal)
            self.revision = setup.model or "endpoint"
        else:
            self._agent = loading.resolve(setup.agent)
            self.revision = loading.revision_of(self._agent, setup.agent)
            _check_agent(self._agent, setup.agent)
        self._sandbox = setup.sandbox and Endpoint(setup.sandbox, "TRUECOUNT_SANDBOX_KEY")
        self._user = setup.user and ChatModel(
            Endpoint(setup.user, "TRUECOUNT_USER_KEY"), setup.user_model, self._wait, self._note_refusal
        )

    def play(self, given: dict[str, Any], seed: int) -> None:
        random.seed(seed)
        self._meter.begin(
            lambda call, response_id: self._note(call, digest(response_id) in given["responses"]),
            self._note_cost,
        )
        # The runner grades a crash itself, by its kind.
        with truecount.decision("trial", grade_crashes=False) as block, suppress(Ended), ExitStack() as stack:
            turn = Turn(
                messages=[],
                tools=(),
                execute=lambda *_: None,
                record_response=block.record_response,
                seed=seed,
            )
            policy = given.get("user", {})
            user = (
                users.played_by(self._user, policy, turn) if self._user and policy else users.scripted(policy)
            )
            episode = Episode(given, self._suite.tools, user, self._emit, self._setup.max_steps)
            stack.callback(episode.close)
            sandbox = self._sandbox
            make = (lambda: Sandbox(sandbox)) if sandbox else self._suite.environment
            if make and self._setup.layer == "interactive":
                episode.enter(make, seed)
            turn = replace(turn, tools=episode.tools, execute=episode.execute)
            while episode.reply(
                self._ask(episode, replace(turn, messages=list(map(dict, episode.messages))))
            ):
                pass

    @property
    def has_tasks(self) -> bool:
        return bool(asyncio.all_tasks(self._loop.get_loop()))

    def _ask(self, episode: Episode, turn: Turn) -> str:
        try:
            reply = self._agent(turn)
            reply = self._loop.run(reply) if inspect.iscoroutine(reply) else reply
            if isinstance(reply, str | None):
                return reply or ""
            return json.dumps(reply, ensure_ascii=False)
        except BaseException as error:
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            if isinstance(error, InfrastructureError):
                episode.end("provider_error", str(error))
            if (cause := refusals.cause_behind(error)) != "agent":
                self._note_refusal(refusals.Refusal(cause, described(error)[:300]))
                episode.end("provider_error", described(error)[:300])
            places = traceback.extract_tb(error.__traceback__)[-1:]
            where = "".join(f", in {Path(its.filename).name}, line {its.lineno}" for its in places)
            episode.end("agent_crash", described(error)[:300] + where)

    def _wait(self, seconds: float) -> None:
        """Waits for a provider, and extends the deadline so that a rate limit is not the agent's timeout."""
        self._send({"waits": seconds})
        time.sleep(seconds)

    def _note_refusal(self, refusal: refusals.Refusal) -> None:
        self._send({"refused": refusal})

    def _emit(self, event: Event) -> None:
        if "in" in event:
            _part.set(event["in"])
        self._send(event)

    def _note(self, call: Call, is_replayed: bool) -> None:
        call.aside = _part.get() != "agent"
        if is_replayed:
            call.cost_usd = 0.0
        elif (price := self._setup.price) and call.input_tokens and call.cost_usd is None and not call.aside:
            call.cost_usd = (call.input_tokens * price[0] + (call.output_tokens or 0) * price[1]) / 10**6
        self._send({"call": asdict(call), "usd": estimate(call)})

    def _note_cost(self, cost: Cost) -> None:
        cost.aside = _part.get() != "agent"
        self._send({"cost": asdict(cost), "usd": cost.usd})


def _check_agent(agent: Any, reference: str) -> None:
    try:
        inspect.signature(agent).bind(None)
    except TypeError:
        raise truecount.TruecountError(
            "invalid_argument", f"{reference} must be a function of one Turn."
        ) from None


def _die_with_the_runner(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    channel, sending = Connection(int(sys.argv[1])), threading.Lock()
    for descriptor in map(int, sys.argv[1:]):
        os.set_inheritable(descriptor, False)
    threading.Thread(target=_die_with_the_runner, args=[int(sys.argv[2])], daemon=True).start()

    def send(event: Event) -> None:
        with sending:
            channel.send_bytes(json.dumps(event).encode())

    hello = json.loads(channel.recv_bytes())
    sys.path[:] = hello["path"]
    try:
        player = Player(Setup(**hello["setup"]), send)
    except truecount.TruecountError as error:
        send({"refusal": str(error)})
        return
    send({"revision": player.revision})
    with suppress(EOFError):
        while True:
            player.play(**json.loads(channel.recv_bytes()))
            send({"done": True, "has_tasks": player.has_tasks})


if __name__ == "__main__":
    main()
