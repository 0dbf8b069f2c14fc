"""How long one huge trace, or one response id that many calls have, holds up another sender's decision."""

import time
from collections.abc import Iterator
from statistics import median
from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench import measure
from bench.measure import Result
from bench.traffic import Traffic, bodies

GROWTH = 20


def run(full: bool) -> Iterator[Result]:
    size, traffic = 50_000 if full else 5000, Traffic(3)

    def call_with(response_id: str, number: int, *, alike: bool) -> Span:
        attributes = {"gen_ai.response.id": response_id, "gen_ai.usage.input_tokens": 9 if alike else number}
        return traffic.span(None, attributes, 10**18 + number * 10**10)

    with measure.service() as service:

        def delays(beside: list[Span]) -> Iterator[float]:
            """From sending a decision until the headline has it, again and again until these are counted."""
            counted, settling = service.data("headline")["decisions"], True
            for body in bodies(beside):
                service.send("traces", body)
            while settling:
                began, counted = time.perf_counter(), counted + 1
                service.send("traces", *bodies(traffic.wide_trace(1)))
                while headline()["data"]["decisions"] < counted:
                    pass
                yield (time.perf_counter() - began) * 1000
                settling = any(warning["code"] == "settling" for warning in headline()["warnings"])

        def headline() -> dict[str, Any]:
            return service.http.get("/api/v1/headline?wait=0.1").json()

        def share(growing: list[Span]) -> float:
            """Of a core, while one of these comes each second."""
            began, cpu = time.perf_counter(), measure.cpu_seconds(service)
            for span in growing:
                service.send("traces", *bodies([span]))
                time.sleep(1)
            return (measure.cpu_seconds(service) - cpu) / (time.perf_counter() - began) * 100

        keyed = [
            traffic.span(None, {"truecount.key": "K", "gen_ai.usage.cost": 0.01}) for _ in range(size // 10)
        ]
        outcome = {
            "truecount.key": "K",
            "gen_ai.evaluation.name": "closed",
            "gen_ai.evaluation.score.label": "yes",
        }
        alone = min(max(delays([])) for _ in range(3))
        for what, spans in (
            (f"a trace of {size:,}", traffic.wide_trace(size)),
            (f"a key on {len(keyed):,} traces", [*keyed, traffic.span(None, outcome)]),
            (f"{size:,} calls that share an id", [call_with("shared", n, alike=False) for n in range(size)]),
            (f"{size:,} copies of a cached call", [call_with("cached", n, alike=True) for n in range(size)]),
        ):
            measure.send_and_count(service, bodies(spans[GROWTH + 1 :]))
            waits = list(delays([spans[GROWTH]]))
            yield Result(f"A decision beside one more span of {what}", median(waits), "alone", alone)
            yield Result("The longest such wait", max(waits), "alone", alone)
            yield Result("CPU while it gains a span each second", share(spans[:GROWTH]), unit="% of a core")
            service.data("headline")
