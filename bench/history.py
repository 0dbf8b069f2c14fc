"""A month of ordinary traffic as OTLP bodies. It writes protobuf's bytes itself, to spare the sender's CPU.

Every decision has a customer, a key and a `math` grade, and is priced from its tokens. A third are agent
runs of three calls. A tenth get their grade by response id from another trace, and a tenth get a judge's
too. For each ten, one earlier decision, anywhere in history, gets an outcome by its key. One in fifty is a
trial, and one is sent twice.
"""

import random
import struct
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from bench.traffic import CASES, CUSTOMERS, MODELS, MONTH, START, TYPES

SPANS_IN_A_BODY = 512
GRADES_BEHIND = 100  # grades from other traces come this many of them later


def prices(factor: int = 1) -> str:
    rows = (
        f"model-{model},{(model + 1) * factor / 10},{(model + 1) * factor / 2}" for model in range(MODELS)
    )
    return "\n".join(["model,input_usd_per_mtok,output_usd_per_mtok", *rows])


class History:
    """Each call goes on where the last one ended."""

    def __init__(self, seed: int, in_a_month: int) -> None:
        self.decisions = self.correct = self.spans = 0
        self.response_id = ""  # of a late call
        self._random = random.Random(seed)
        self._step = MONTH // in_a_month

    def bodies(self, decisions: int) -> Iterator[bytes]:
        return self._in_bodies(self._spans(decisions))

    def outcomes(self, decisions: Iterable[int], evaluation: str = "ticket.closed") -> Iterator[bytes]:
        return self._in_bodies(self._outcome(decision, evaluation) for decision in decisions)

    def _spans(self, count: int) -> Iterator[bytes]:
        draw, waiting = self._random, deque[bytes]()
        for index in range(self.decisions, self.decisions + count):
            trace, root, time = draw.randbytes(16), draw.randbytes(8), START + index * self._step
            is_run = draw.random() < 1 / 3
            about = _text("augmentloop.decision.type", f"type-{draw.randrange(TYPES)}")
            about += _text("truecount.label.customer", f"customer-{draw.randrange(CUSTOMERS)}")
            about += _attribute("truecount.key", _field(1, b"ticket-%d" % index))
            about += _text("gen_ai.operation.name", "invoke_agent") * is_run
            if draw.random() < 0.02:
                about += _text("truecount.layer", "regression") + _number(
                    "truecount.case.id", draw.randrange(CASES)
                )
                about += _text("truecount.run.id", f"run-{index % 2}") + _number("truecount.trial", index)
            model = _text("gen_ai.operation.name", "chat") + _text(
                "gen_ai.request.model", f"model-{draw.randrange(MODELS)}"
            )
            spans = [_span(trace, root, b"", time, about)]
            for step in range(3 if is_run else 1):
                tokens, self.response_id = draw.randrange(200, 4000), f"chatcmpl-{draw.randbytes(12).hex()}"
                named = _attribute("gen_ai.response.id", _field(1, self.response_id.encode()))
                usage = _number("gen_ai.usage.input_tokens", tokens) + _number(
                    "gen_ai.usage.output_tokens", tokens // 10
                )
                spans.append(
                    _span(trace, draw.randbytes(8), root, time + 1000 * (step + 1), model + named + usage)
                )
            correct = draw.random() < 0.8
            if draw.random() < 0.1:
                named += _text("truecount.grade.scope", "episode") * is_run
                waiting.append(self._apart(time + 10**10, _grade("math", "check", correct) + named))
            else:
                spans.append(
                    _span(trace, draw.randbytes(8), root, time + 10**9, _grade("math", "check", correct))
                )
            if draw.random() < 0.1:
                opinion = _grade("ai_judge", "tone", draw.random() < 0.8)
                spans.append(_span(trace, draw.randbytes(8), root, time + 10**9, opinion))
            self.decisions, self.correct = index + 1, self.correct + correct
            yield from spans
            if draw.random() < 0.1:
                yield self._outcome(draw.randrange(index + 1), "ticket.closed")
            if draw.random() < 0.02:
                waiting += spans
            while len(waiting) > GRADES_BEHIND:
                yield waiting.popleft()
        yield from waiting

    def _outcome(self, decision: int, evaluation: str) -> bytes:
        stated = _grade("reality", evaluation, self._random.random() < 0.8)
        key = _attribute("truecount.key", _field(1, b"ticket-%d" % decision))
        return self._apart(START + self.decisions * self._step, stated + key)

    def _apart(self, time: int, attributes: bytes) -> bytes:
        return _span(self._random.randbytes(16), self._random.randbytes(8), b"", time, attributes)

    def _in_bodies(self, spans: Iterable[bytes]) -> Iterator[bytes]:
        resource = _field(1, _field(1, _field(1, b"service.name") + _field(2, _field(1, b"bench"))))
        remaining = iter(spans)
        while some := list(islice(remaining, SPANS_IN_A_BODY)):
            self.spans += len(some)
            yield _field(1, resource + _field(2, b"".join(some)))


def _span(trace: bytes, span: bytes, parent: bytes, start: int, attributes: bytes) -> bytes:
    times = struct.pack("<BQBQ", 7 << 3 | 1, start, 8 << 3 | 1, start + 10**9)
    parent = parent and b"\x22\x08" + parent
    return _field(2, b"\x0a\x10%b\x12\x08%b%b\x2a\x04span%b%b" % (trace, span, parent, times, attributes))


@lru_cache
def _grade(source: str, evaluation: str, correct: bool) -> bytes:
    label = _text("gen_ai.evaluation.score.label", "correct" if correct else "incorrect")
    return _text("gen_ai.evaluation.name", evaluation) + label + _text("augmentloop.grade.source", source)


@lru_cache(maxsize=4096)
def _text(name: str, value: str) -> bytes:
    return _attribute(name, _field(1, value.encode()))


@lru_cache(maxsize=8192)
def _number(name: str, value: int) -> bytes:
    return _attribute(name, b"\x18" + _varint(value))


def _attribute(name: str, value: bytes) -> bytes:
    return _field(9, _field(1, name.encode()) + _field(2, value))


def _field(number: int, content: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(content)) + content


@lru_cache(maxsize=4096)
def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
