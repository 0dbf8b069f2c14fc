"""One trial's world: the tools and the user that an agent meets. It knows nothing of what is expected."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any, NoReturn

from truecount.suite.cases.case_files import messages_of
from truecount.suite.expectations import breach_of
from truecount.suite.interface import Action, Environment, Tool, ToolError, Trajectory
from truecount.suite.playing.users import User
from truecount.suite.recordings import Recordings
from truecount.suite.settings import Setup

Event = dict[str, Any]


class Ended(BaseException):
    """Stops the agent. It is not an `Exception`, so that the agent's retry loop does not catch it."""


def tools_of(given: Mapping[str, Any], known: Sequence[Tool]) -> list[Tool]:
    """Returns the suite's and the case's tools or, if there are none, the tools that the recordings show."""
    tools = {tool.name: tool for tool in (*known, *(Tool(**tool) for tool in given.get("tools", ())))}
    if not tools:
        names: dict[str, dict[str, Any]] = {}
        for recording in given.get("recordings", ()):
            names.setdefault(recording["tool"], {}).update(
                {name: {} for name in recording.get("arguments", {})}
            )
        return [Tool(name, name, {"type": "object", "properties": names[name]}) for name in sorted(names)]
    return list(tools.values())


def trajectory_of(given: Mapping[str, Any], events: Sequence[Event]) -> Trajectory:
    messages = messages_of(dict(given)) + [event["message"] for event in events if "message" in event]
    replies = [event["message"] for event in events if event.get("message", {}).get("role") == "assistant"]
    states = [event["state"] for event in events if "state" in event] or [None]
    return Trajectory(
        answer=replies[-1]["content"] if replies else "",
        replies=[reply["content"] for reply in replies],
        actions=[Action(**event["action"]) for event in events if "action" in event],
        messages=messages,
        initial_state=states[0],
        state=states[-1],
    )


class Episode:
    """The tools and the user of one trial. With no environment, it replays recordings.

    Every event goes to `emit` at once, so that a crash loses none.
    """

    def __init__(
        self,
        given: Mapping[str, Any],
        known: Sequence[Tool],
        user: User,
        emit: Callable[[Event], None],
        max_steps: int = Setup.max_steps,
    ) -> None:
        self.messages = messages_of(dict(given))
        self.tools = tools_of(given, known)
        self._given = given
        self._known = known
        self._user = user
        self._emit = emit
        self._steps_left = max_steps
        self._environment: Environment | None = None
        self._recordings = Recordings(
            given.get("recordings", ()), {t.name for t in self.tools if t.read_only}
        )
        self._one_at_a_time = threading.RLock()
        self.ended = False

    def enter(self, make: Callable[[], Environment], seed: int) -> None:
        with self._in("environment"):
            self._environment = make()
            self._environment.reset(_as_json(self._given.get("initial_state")), seed)
            self._emit({"state": _as_json(self._environment.state())})
            own = {"tools": self._given.get("tools", ())}
            self.tools = tools_of(own, self._known or getattr(self._environment, "tools", ()))
            if self.tools:
                self._emit({"tools": [tool.name for tool in self.tools]})

    def execute(self, tool: str, arguments: Any) -> Any:
        with self._one_at_a_time:
            self._step()
            arguments = _as_json(arguments)
            call = Action(
                tool, arguments if isinstance(arguments, dict) else {}, heard=self.messages[-1]["content"]
            )
            outcome = self._act(tool, arguments) if self._environment else self._replay(call, arguments)
            action = replace(call, **outcome)
            self._emit({"action": asdict(action)} | ({"state": action.state} if self._environment else {}))
        if action.error is not None:
            raise ToolError(action.error)
        return _as_json(action.result)

    def reply(self, text: str) -> bool:
        """Gives the agent's reply to the user, and says whether the user goes on."""
        self._step()
        self._say("assistant", text)
        with self._in("user"):
            answer = self._user(self.messages)
        if answer is not None:
            self._say("user", answer)
        return answer is not None

    def close(self) -> None:
        """Ends the episode, so that a thread which the agent left running cannot act in the next trial."""
        with self._one_at_a_time:
            self.ended = True

    def end(self, kind: str, detail: str) -> NoReturn:
        if not self.ended:
            self.ended = True
            self._emit({"fault": [kind, detail[:500]]})
        raise Ended

    def _step(self) -> None:
        self._steps_left -= 1
        if self.ended or self._steps_left < 0:
            self.end("step_limit", "it used up its tool calls and replies")

    def _say(self, role: str, content: str) -> None:
        self.messages.append({"role": role, "content": content})
        self._emit({"message": self.messages[-1]})

    def _replay(self, call: Action, arguments: Any) -> dict[str, Any]:
        if not (recording := self._recordings.take(call.tool, arguments)):
            self._emit({"unanswered": asdict(call)})
            asked = json.dumps(arguments, ensure_ascii=False)
            self.end("divergence", f"nothing is recorded for {call.tool} with {asked}")
        return {"result": recording.get("result"), "error": recording.get("error")}

    def _act(self, tool: str, arguments: Any) -> dict[str, Any]:
        assert self._environment
        with self._in("environment"):
            try:
                self._check(tool, arguments)
                outcome = {"result": _as_json(self._environment.execute(tool, _as_json(arguments)))}
            except ToolError as error:
                outcome = {"error": str(error) or "The tool failed."}
            except KeyError as error:
                declared = (
                    name
                    for its in self.tools
                    if its.name == tool
                    for name in its.parameters.get("properties", ())
                )
                if not (
                    missing := [name for name in declared if name in error.args and name not in arguments]
                ):
                    raise
                outcome = {"error": f"The argument {missing[0]!r} is missing."}
            return outcome | {"state": _as_json(self._environment.state())}

    def _check(self, name: str, arguments: Any) -> None:
        """Refuses a bad call as the agent's mistake, so that it does not pass for the environment's fault."""
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if self.tools and not tool:
            raise ToolError(f"There is no tool {name!r}.")
        if not isinstance(arguments, dict):
            raise ToolError("The arguments must be a JSON object.")
        if tool and (breach := breach_of(tool.parameters, arguments)):
            raise ToolError(f"The arguments are not valid at {breach}")

    @contextmanager
    def _in(self, part: str) -> Iterator[None]:
        self._emit({"in": part})
        try:
            yield
        except Exception as error:
            self.end(f"{part}_error", described(error))
        finally:
            self._emit({"in": "agent"})


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _as_json(value: Any) -> Any:
    """A copy, so that nobody holds a reference into the state or the record."""
    return json.loads(json.dumps(value), parse_constant=str)
