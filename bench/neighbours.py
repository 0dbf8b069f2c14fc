"""How long one huge trace, or one response id that many calls have, holds up another sender's decision."""

import time
from collections.abc import Iterator

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench import measure
from bench.measure import Result
from bench.traffic import Traffic, bodies


def run(full: bool) -> Iterator[Result]:
    size, traffic = 50_000 if full else 5000, Traffic(3)

    def call_with(response_id: str, number: int, *, alike: bool) -> Span:
        attributes = {"gen_ai.response.id": response_id, "gen_ai.usage.input_tokens": 9 if alike else number}
        return traffic.span(None, attributes, 10**18 + number * 10**10)

    with measure.service() as service:

        def delay(beside: list[Span]) -> float:
            """From sending a decision, just after these spans, until the headline has it."""
            before = service.data("headline")["decisions"]
            for body in bodies(beside):
                service.send("traces", body)
            began = time.perf_counter()
            service.send("traces", *bodies(traffic.wide_trace(1)))
            while service.http.get("/api/v1/headline?wait=0.05").json()["data"]["decisions"] == before:
                pass
            return (time.perf_counter() - began) * 1000

        alone = min(delay([]) for _ in range(3))
        for what, spans in (
            (f"a trace of {size:,}", traffic.wide_trace(size)),
            (f"{size:,} calls that share an id", [call_with("shared", n, alike=False) for n in range(size)]),
            (f"{size:,} copies of a cached call", [call_with("cached", n, alike=True) for n in range(size)]),
        ):
            measure.send_and_count(service, bodies(spans[1:]))
            yield Result(f"A decision behind one more span of {what}", delay(spans[:1]), "alone", alone)
