"""Seeded traffic as OTLP bodies: a month of many models and types, a third of it in agent trees."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

START = 1_790_000_000 * 10**9
MONTH = 30 * 86_400 * 10**9
MODELS, TYPES, CUSTOMERS, CASES = 24, 12, 500, 10

Attributes = dict[str, str | int | float]


class Traffic:
    def __init__(self, seed: int, start: int = START, length: int = MONTH) -> None:
        self._start, self._length = start, length
        self._random = random.Random(seed)

    def span(self, parent: Span | None, attributes: Attributes, time: int | None = None) -> Span:
        start = time or (parent.start_time_unix_nano + 1000 if parent else self._start)
        span = Span(
            trace_id=parent.trace_id if parent else self._random.randbytes(16),
            span_id=self._random.randbytes(8),
            parent_span_id=parent.span_id if parent else b"",
            name="span",
            start_time_unix_nano=start,
            end_time_unix_nano=start + 10**9,
        )
        for key, value in attributes.items():
            field = {str: "string_value", int: "int_value", float: "double_value"}[type(value)]
            setattr(span.attributes.add(key=key).value, field, value)
        return span

    def call(self, parent: Span, model: str = "model-0") -> Span:
        tokens = self._random.randrange(200, 4000)
        attributes: Attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": model,
            "gen_ai.response.id": f"chatcmpl-{self._random.randbytes(12).hex()}",
            "gen_ai.usage.input_tokens": tokens,
            "gen_ai.usage.output_tokens": tokens // 10,
            "gen_ai.usage.cost": tokens / 10**6,
        }
        return self.span(parent, attributes)

    def grade(self, subject: Span, source: str = "math") -> Span:
        attributes: Attributes = {
            "gen_ai.evaluation.name": f"{source}.check",
            "gen_ai.evaluation.score.label": "correct" if self._random.random() < 0.8 else "incorrect",
            "augmentloop.grade.source": source,
        }
        if source != "reality":
            return self.span(subject, attributes)
        late = self.span(None, attributes, subject.start_time_unix_nano + self._length // 30)
        late.links.add(trace_id=subject.trace_id, span_id=subject.span_id)
        return late

    def decisions(self, count: int) -> Iterator[Span]:
        """One in ten gets a late outcome, and one a judge. One in fifty is a trial, and one is sent twice."""
        draw = self._random
        late: list[Span] = []
        for index in range(count):
            is_episode = draw.random() < 1 / 3
            attributes: Attributes = {"augmentloop.decision.type": f"type-{draw.randrange(TYPES)}"}
            attributes["truecount.label.customer"] = f"customer-{draw.randrange(CUSTOMERS)}"
            if draw.random() < 0.02:
                attributes |= {"truecount.layer": "regression", "truecount.case.id": draw.randrange(CASES)}
                attributes |= {"truecount.run.id": f"run-{index % 2}", "truecount.trial": index}
            if is_episode:
                attributes["gen_ai.operation.name"] = "invoke_agent"
            root = self.span(None, attributes, self._start + self._length * index // count)
            model = f"model-{draw.randrange(MODELS)}"
            spans = [root, *(self.call(root, model) for _ in range(3 if is_episode else 1)), self.grade(root)]
            if draw.random() < 0.1:
                spans.append(self.grade(root, "ai_judge"))
            yield from spans
            if draw.random() < 0.1:
                late.append(self.grade(root, "reality"))
            if draw.random() < 0.02:
                late += spans
            if len(late) > 2000:
                yield from late[:1000]
                del late[:1000]
        yield from late

    def run(self, name: str, cases: int) -> Iterator[Span]:
        """A run in CI, which takes the first minutes of the traffic's time."""
        for case in range(cases):
            trial: Attributes = {"truecount.layer": "regression", "truecount.run.id": name}
            root = self.span(None, trial | {"truecount.case.id": case}, self._start + case * 10**9)
            yield from (root, self.call(root), self.grade(root))

    def wide_trace(self, calls: int) -> list[Span]:
        root = self.span(None, {"gen_ai.operation.name": "invoke_agent"})
        return [*(self.call(root) for _ in range(calls)), root, self.grade(root)]

    def deep_trace(self, depth: int) -> list[Span]:
        chain = [self.span(None, {"gen_ai.operation.name": "invoke_agent"})]
        while len(chain) < depth:
            chain.append(self.span(chain[-1], {"gen_ai.operation.name": "invoke_agent"}))
        return [*chain, *(self.call(span) for span in chain), self.grade(chain[0])]


def bodies(spans: Iterable[Span], size: int = 512) -> Iterator[bytes]:
    remaining = iter(spans)
    while batch := list(islice(remaining, size)):
        request = ExportTraceServiceRequest()
        resource = request.resource_spans.add()
        resource.resource.attributes.add(key="service.name").value.string_value = "bench"
        resource.scope_spans.add().spans.extend(batch)
        yield request.SerializeToString()
