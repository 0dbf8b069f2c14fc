"""Puts the messages of many spans into one conversation. Each call repeats what came before it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from truecount_api.answers.content import messages
from truecount_api.answers.content.json_text import for_reading
from truecount_api.answers.content.messages import ARGUMENTS, INPUT, OUTPUT, RESULT, Exchange, Message
from truecount_api.answers.content.spans import Span, beneath, first, tool_calls


class Dialogue:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._awaited: Counter[Message] = Counter()  # tool calls that a model asked for, and no span has made
        self._last_call: str | None = None  # the call that spoke last

    def add(self, spans: Sequence[Span], call_ids: Collection[str]) -> None:
        """`spans` are of one trace. A span's prompt comes before its children's, and its answer after."""
        tools = {span["span_id"]: name for name, span in tool_calls(spans)}
        stated = _exchanges(spans, call_ids, tools)
        for span, is_ending in _walk(spans):
            id = span["span_id"]
            *earlier, last = stated.get(id) or [Exchange((), ())]
            if is_ending and id in tools:
                self._add_result(span)
            elif is_ending:
                self._say(last.said, id if id in call_ids else None)
            elif id in tools:
                self._add_call(tools[id], span)
            else:
                instructions = messages.instructions(span)
                for exchange in earlier:
                    self._hear((*instructions, *exchange.heard))
                    self._say(exchange.said, None)
                self._hear((*instructions, *last.heard))

    def _hear(self, heard: Sequence[Message]) -> None:
        shown = Counter(self.messages)
        if shown <= Counter(heard):
            self.messages = list(heard)
            return
        for message in heard:
            shown[message] -= 1
            if shown[message] < 0:
                self.messages.append(message)

    def _say(self, said: Sequence[Message], call: str | None) -> None:
        """Two calls may well give the same answer. Any other span that repeats one is a record of it."""
        if not said:
            return
        is_repeated = self.messages[-len(said) :] == list(said)
        if not is_repeated or (call and self._last_call):
            self.messages += said
            self._awaited.update(said)
            self._last_call = None
        self._last_call = call or self._last_call

    def _add_call(self, tool: str, span: Span) -> None:
        call = Message("tool_call", for_reading(first(span["attributes"], ARGUMENTS) or ""), tool)
        if self._awaited[call]:
            self._awaited[call] -= 1
        else:
            self.messages.append(call)

    def _add_result(self, span: Span) -> None:
        attributes = span["attributes"]
        result = first(attributes, RESULT)
        if span["failed"] or "error.type" in attributes:
            why = span["status_message"] or result or attributes.get("error.type")
            result = f"The tool failed: {why}" if why else "The tool failed."
        if result is not None:
            self.messages.append(messages.tool_result(result))


def _exchanges(
    spans: Sequence[Span], call_ids: Collection[str], tools: Collection[str]
) -> dict[str, list[Exchange]]:
    """A framework's spans state their whole state as input and output. So they speak only if no call does."""
    in_tools = {span["span_id"] for span in beneath(spans, tools)} - {*call_ids}
    found = {span["span_id"]: messages.exchanges(span) for span in spans if span["span_id"] not in in_tools}
    speakers = {
        span["span_id"]
        for span in spans
        if span["span_id"] in call_ids
        or first(span["attributes"], (*INPUT.lists, *OUTPUT.lists))
        or not messages.exchanges({**span, "events": []})
    }
    spoken = [exchange for id in speakers for exchange in found.get(id, ())]
    is_heard, is_said = any(its.heard for its in spoken), any(its.said for its in spoken)
    for id in found.keys() - speakers:
        found[id] = [
            Exchange(() if is_heard else its.heard, () if is_said else its.said) for its in found[id]
        ]
    return found


def _walk(spans: Sequence[Span]) -> Iterator[tuple[Span, bool]]:
    """Each span as it begins, and again as it ends. A trace may be too deep for recursion."""
    ids = {span["span_id"] for span in spans}
    children: defaultdict[str | None, list[Span]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span["start"], reverse=True):
        parent = span["parent_span_id"]
        children[parent if parent and parent in ids else None].append(span)
    pending = [(span, False) for span in children[None]]
    while pending:
        yield (step := pending.pop())
        if not step[1]:
            pending += [(step[0], True), *((child, False) for child in children[step[0]["span_id"]])]
