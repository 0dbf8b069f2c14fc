"""Puts the messages of many spans into one conversation. Each call repeats what came before it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from truecount_api.answers.content import speakers, tools
from truecount_api.answers.content.exchanges import Exchange
from truecount_api.answers.content.json_text import for_reading
from truecount_api.answers.content.messages import Message
from truecount_api.answers.content.spans import walk
from truecount_queries.reports.loop.content import Span

Key = tuple[str, str, str]  # a role, a tool, and the text or the arguments


@dataclass(eq=False)
class Step:
    """A message, or a tool call with its result."""

    message: Message
    run: int  # counts the times that the agent was started, which is once a trace at most
    is_aside: bool = False  # It is between the program and a model, so no user said it or need have seen it.
    is_history: bool = False  # It is known only from a later prompt.
    is_asked_for: bool = True  # by a model. Else the call is known only from its span.
    traced_by: set[str] = field(default_factory=set)  # the instrumentations that have a span of this call
    key: Key = field(init=False)

    def __post_init__(self) -> None:
        self.key = _key(self.message)

    @property
    def is_users(self) -> bool:
        return self.message.role == "user" and not self.is_aside

    def complete(self, other: Message) -> None:
        """Takes from another record of the call what this one lacks."""
        own = self.message
        has_arguments = isinstance(own.arguments, dict) or other.arguments is None
        self.message = own._replace(
            call_id=own.call_id or other.call_id,
            arguments=own.arguments if has_arguments else other.arguments,
            result=own.result or other.result,
        )
        if not has_arguments:
            self.key = _key(self.message)


class Dialogue:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._run = 0
        self._run_ends = 0
        self._awaits_user = False  # The run's first prompt has not been heard yet.
        self._is_aside = False  # of the prompt that was heard last
        self._told: set[str] = set()  # calls whose answer is here, or that are a tool's own work
        self._last_call: str | None = None  # the call that spoke last

    def add(self, spans: Sequence[Span], calls: Mapping[str, str]) -> None:
        """Adds one trace, after those that began earlier. `calls` has the call that each span tells of."""
        if not spans:
            return
        # A trace that begins during another is part of its work, and no new turn of the user's.
        if min(span["start"] for span in spans) >= self._run_ends:
            self._run += 1
            self._awaits_user = True
        self._run_ends = max(self._run_ends, *(span["end"] for span in spans))
        found = speakers.of(spans, calls)
        told_before = set(self._told)
        self._told |= {calls[id] for id in found.in_tools if id in calls}
        for span, is_ending in walk(spans):
            id = span["span_id"]
            if id in found.tools and not is_ending:
                self._add_traced(tools.call_of(span, found.tools[id]), span["scope"])
            if id not in found.exchanges or calls.get(id) in told_before:
                continue
            # A span's prompt comes before its children's, and its answer after.
            *earlier, last = found.exchanges[id]
            if is_ending:
                self._is_aside |= id in found.outermost and self._has_answer()
                self._say(last, calls.get(id) if not earlier else None)
                continue
            for exchange in earlier:
                self._hear(exchange)
                self._say(exchange, None)
            self._hear(last)

    def _hear(self, exchange: Exchange) -> None:
        if exchange.is_event and exchange.heard:
            self._run += 1
            self._awaits_user = self._is_aside = False
            self.steps += [Step(message, self._run) for message in exchange.heard]
        elif heard := self._with_results(exchange.heard):
            self._merge(heard, self._known(heard))

    def _known(self, heard: Sequence[Message]) -> list[Step | None]:
        """The step that each message repeats. A prompt with part of the history has its latest part."""
        alike: defaultdict[Key, list[Step]] = defaultdict(list)
        for step in self.steps:
            alike[step.key].append(step)
        keys = list(map(_key, heard))
        # A new run's last words are new, even if the user has said them before, unless nothing came of them.
        is_again = self._awaits_user and heard[-1].role == "user" and not self._ends_with(keys[-1])
        counts = Counter(keys[:-1] if is_again else keys)
        left = {key: alike[key][-count:][::-1] for key, count in counts.items()}
        found = [left[key].pop() if left.get(key) else None for key in keys]
        # A span may lack the call's arguments, or have them as the tool got them.
        taken = set(found)
        for at, message in enumerate(heard):
            if message.role == "tool_call" and not found[at]:
                found[at] = next(
                    (its for its in self.steps if its not in taken and _is_same(its, message)), None
                )
                taken.add(found[at])
        return found

    def _merge(self, heard: Sequence[Message], known: Sequence[Step | None]) -> None:
        """Puts each new message before the next known one, or else at the end."""
        before: defaultdict[Step, list[Step]] = defaultdict(list)
        new: list[Step] = []
        last_known = max((at for at, step in enumerate(known) if step), default=-1)
        last_asked = max((at for at, message in enumerate(heard) if message.role == "user"), default=-1)
        has_system = any(step.message.role == "system" for step in self.steps)
        continues = False
        for at, (message, step) in enumerate(zip(heard, known, strict=True)):
            if step:
                step.complete(message)
                before[step], new = new, []
                continues |= step.is_users
            else:
                step = Step(message, self._run, self._is_aside and continues, is_history=True)
                if message.role == "system":
                    step.is_aside = has_system
                elif (
                    message.role == "user"
                    and at < last_known
                    and not (self._awaits_user and at == last_asked)
                ):
                    # An earlier turn comes with its reply. Anything else is put there by the program.
                    step.is_aside = bool(known[at + 1]) or heard[at + 1].role == "user"
                elif message.role == "user":
                    is_reply = continues and heard[at - 1].role == "assistant"
                    step.is_aside = not (self._awaits_user or is_reply)
                new.append(step)
            if message.role == "user":
                self._is_aside = step.is_aside
        self.steps = [its for step in self.steps for its in (*before.get(step, ()), step)] + new
        self._awaits_user &= last_asked < 0

    def _with_results(self, heard: Sequence[Message]) -> list[Message]:
        """Puts each result with its call, which a provider that keeps the history is not sent again."""
        found: list[Message] = []
        waiting: list[int] = []
        for message in heard:
            if message.role != "tool_result":
                waiting = [*waiting, len(found)] if message.role == "tool_call" else waiting
                found.append(message)
            elif (at := _answered([found[at] for at in waiting], message)) is not None:
                found[waiting[at]] = found[waiting[at]]._replace(result=message.result)
                del waiting[at]
            else:
                calls = [step for step in self.steps if step.message.role == "tool_call"]
                calls = [step for step in calls if not step.message.result]
                if (at := _answered([step.message for step in calls], message)) is not None:
                    calls[at].complete(message)
        return found

    def _say(self, exchange: Exchange, call: str | None) -> None:
        """Two calls may well give the same answer. Any other span that repeats one is a record of it."""
        said = self._with_results(exchange.said)
        if not said or call in self._told:
            return
        if exchange.is_event or (call and self._last_call):
            new = said
        else:
            turn = {step.key for step in self._turn() if not (call and step.is_history)}
            new = [message for message in said if _key(message) not in turn]
        self.steps += [Step(message, self._run, self._is_aside) for message in new]
        if call:
            self._told.add(call)
        self._last_call = call or (None if new else self._last_call)

    def _add_traced(self, call: Message, scope: str) -> None:
        """A model asked for the call already, unless its answers are not recorded."""
        untraced = [
            step
            for step in self.steps
            if step.message.tool == call.tool and step.run == self._run and scope not in step.traced_by
        ]
        key, asked = _key(call), [step for step in untraced if not step.is_history]
        step = next(
            iter(
                [step for step in untraced if step.key == key and step.message.call_id == call.call_id]
                or [step for step in asked if call.call_id and step.message.call_id == call.call_id]
                or [step for step in asked if step.key == key]
                or asked
            ),
            None,
        )
        if step:
            # The span has the result as the tool gave it, and the model only as text.
            step.message = step.message._replace(result=call.result or step.message.result)
            step.complete(call)
        else:
            self.steps.append(step := Step(call, self._run, is_asked_for=False))
        step.traced_by.add(scope)

    def _turn(self) -> list[Step]:
        """The steps since the user last spoke, latest first."""
        found = []
        for step in reversed(self.steps):
            if step.is_users:
                break
            found.append(step)
        return found

    def _has_answer(self) -> bool:
        return any(step.message.role == "assistant" for step in self._turn())

    def _ends_with(self, key: Key) -> bool:
        return bool(self.steps) and self.steps[-1].key == key


def _key(message: Message) -> Key:
    text = for_reading(message.arguments) if message.role == "tool_call" else message.text.strip()
    return message.role, message.tool, text


def _is_same(step: Step, call: Message) -> bool:
    own = step.message
    if own.tool != call.tool or not step.traced_by:
        return False
    if own.call_id and call.call_id and own.call_id == call.call_id:
        return True
    return not (isinstance(own.arguments, dict) and isinstance(call.arguments, dict))


def _answered(calls: Sequence[Message], result: Message) -> int | None:
    """Which of the waiting calls a result is for: by its id, or else the first of its tool's."""
    by_id = (at for at, call in enumerate(calls) if result.call_id and call.call_id == result.call_id)
    by_tool = (
        at
        for at, call in enumerate(calls)
        if result.tool in ("", call.tool) and not (call.call_id and result.call_id)
    )
    return next(by_id, next(by_tool, None))
