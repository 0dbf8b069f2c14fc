"""Seeded traces of particular shapes, as OTLP bodies."""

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
    def __init__(self, seed: int, start: int = START) -> None:
        self._start = start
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

    def grade(self, subject: Span, evaluation: str = "check") -> Span:
        attributes: Attributes = {
            "gen_ai.evaluation.name": evaluation,
            "gen_ai.evaluation.score.label": "correct" if self._random.random() < 0.8 else "incorrect",
            "augmentloop.grade.source": "math",
        }
        return self.span(subject, attributes)

    def decisions(self, count: int) -> Iterator[Span]:
        for _ in range(count):
            yield from self.wide_trace(1)

    def wide_trace(self, calls: int, checks: int = 1) -> list[Span]:
        root = self.span(None, {"gen_ai.operation.name": "invoke_agent"})
        return [
            *(self.call(root) for _ in range(calls)),
            root,
            *(self.grade(root, f"check-{n}") for n in range(checks)),
        ]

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
