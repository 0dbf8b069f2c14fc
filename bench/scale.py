"""Ingest, answers and memory, as a store grows a hundredfold."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench import advice, baselines, growth, measure
from bench.measure import Result
from bench.traffic import MONTH, START, Traffic, bodies
from tests.service import Service
from truecount_queries.clickhouse.lost_writes import KEEP_REPLACED_SECONDS

SENDERS = 16
CUT_WEEK = {"from": "2026-10-01T07:17:00Z", "to": "2026-10-08T19:43:00Z"}


def run(full: bool) -> Iterator[Result]:
    count, seconds = (100_000, 60) if full else (2000, 10)
    few, some, many = (f"{count * factor:,}" for factor in (1, 10, 100))
    traffic = Traffic(1)
    spans = list(traffic.decisions(count))
    roots = iter([span for span in spans if not (span.parent_span_id or span.links)][:: count // 100])
    sent = list(bodies(spans))
    plain = measure.apart(baselines.spans_a_second, sent)
    with measure.service() as service:
        data = service.folder / "data"
        stored, counted, busy_read = _ingest(service, sent, len(spans))
        yield Result(
            f"Ingest of {few} decisions, until counted", counted, "decode and insert", plain, "spans/s"
        )
        yield Result("The same, until acknowledged", stored, "decode and insert", plain, "spans/s")
        yield Result("Peak memory in it", measure.peak_mebibytes(service), unit="MiB")
        measure.wait_for_merges(service)
        yield Result("Headline during it", busy_read, "at rest", _reads(service)["Headline"])
        time.sleep(KEEP_REPLACED_SECONDS + 5)
        yield Result("Stored for a decision", measure.bytes_in(data) / count, unit="bytes")
        late = _late_grade(service, traffic, roots)

        def grow(first: int, last: int) -> tuple[dict[str, float], int]:
            service.kill()
            for start in range(first, last, 45):  # one process would outgrow the memory
                measure.apart(growth.grow, data, start, min(start + 45, last))
            deduplicated = measure.apart(baselines.deduplicate, data)
            service.start()
            measure.wait_for_merges(service)
            return deduplicated

        grow(1, 10)
        smaller = _reads(service) | _reads_of_runs(service, 3)
        deduplicated, correct = grow(10, 100)
        assert service.data("headline", layer="all")["correct"] == correct
        larger = _reads(service) | _reads_of_runs(service, 4)
        for work, figure in deduplicated.items():
            yield Result(f"{work} at {many}", larger[work], "deduplicating raw spans", figure)
        for work, figure in larger.items():
            yield Result(f"{work} at {many}", figure, f"at {some}", smaller[work])
        yield from advice.run(service, f"at {many}", larger["Grid"], _a_response_id())
        yield Result(f"Peak memory of those answers at {many}", measure.peak_mebibytes(service), unit="MiB")
        yield Result(f"A late grade at {many}", _late_grade(service, traffic, roots), f"at {few}", late)
        yield from _idle(service, seconds / 2)

        for seed, when in ((2, "while the stored keys are learnt"), (5, "after that")):
            more = list(Traffic(seed).decisions(count // 3))
            _, rate, _ = _ingest(service, list(bodies(more)), len(more))
            yield Result(f"Ingest at {many}, {when}", rate, "into an empty store", counted, "spans/s")
        service.http.post("/api/v1/admin/rebuild").raise_for_status()
        time.sleep(seconds)
        work = f"Peak memory at {many}: answers, ingest and {seconds} s of a rebuild"
        yield Result(work, measure.peak_mebibytes(service), unit="MiB")


def _ingest(service: Service, sent: Sequence[bytes], spans: int) -> tuple[float, float, float]:
    """Spans a second until acknowledged and until counted, and the time of a headline meanwhile."""
    began, reads = time.perf_counter(), []
    with ThreadPoolExecutor(SENDERS) as pool:
        list(pool.map(lambda body: service.send("traces", body), sent))
    stored = time.perf_counter()
    while not reads or _is_behind(service):
        reads.append(measure.milliseconds(lambda: service.http.get("/api/v1/headline?wait=0")))
    return spans / (stored - began), spans / (time.perf_counter() - began), median(reads)


def _is_behind(service: Service) -> bool:
    warnings = service.http.get("/api/v1/queries/headline?wait=3").json()["warnings"]
    return any(warning["code"] == "settling" for warning in warnings)


def _reads(service: Service) -> dict[str, float]:
    first = service.data("decisions", to=CUT_WEEK["to"])
    response_id = _a_response_id()
    asked: dict[str, tuple[str, dict[str, str]]] = {
        "Headline": ("headline", {}),
        "Grid": ("breakdown", {}),
        "One decision by id": (f"decisions/{response_id}", {}),
        "The first page of decisions": ("decisions", {}),
        "A later page": ("decisions", {"cursor": first["next"]}),
        "Headline of a week cut inside hours": ("headline", CUT_WEEK),
        "Headline of one label, from no rollup": ("headline", {"label.customer": "customer-7"}),
        "Headline with an interval over cases, from no rollup": ("headline", {"layer": "regression"}),
    }
    return {
        work: _time(service, route, filters, 3 if "no rollup" in work else 15)
        for work, (route, filters) in asked.items()
    }


def _reads_of_runs(service: Service, seed: int) -> dict[str, float]:
    traffic = Traffic(seed, START + seed * MONTH // 5)
    runs = {side: f"{side}-{seed}" for side in ("baseline", "candidate")}
    for name in runs.values():
        measure.send_and_count(service, bodies(traffic.run(name, 500)))
    asked = {
        "Headline of one run of 500 cases, from no rollup": ("headline", {"run": runs["baseline"]}),
        "The gate between two such runs": ("gate", {"by": "run", **runs}),
    }
    return {work: _time(service, route, filters, 3) for work, (route, filters) in asked.items()}


def _time(service: Service, route: str, filters: dict[str, str], times: int) -> float:
    return measure.median_milliseconds(lambda: service.data(route, **filters), times)


def _a_response_id() -> str:
    """Of a decision that was sent, and is no copy."""
    call = next(span for span in Traffic(1).decisions(10**5) if span.parent_span_id)
    return next(pair.value.string_value for pair in call.attributes if pair.key == "gen_ai.response.id")


def _late_grade(service: Service, traffic: Traffic, roots: Iterator[Span]) -> float:
    """From sending an outcome until the headline has it."""
    times = []
    while len(times) < 9:
        before = service.data("headline", source="reality")["decisions"]
        [body] = bodies([traffic.grade(next(roots), "reality")])
        began = time.perf_counter()
        service.send("traces", body)
        # Some have an outcome already.
        if service.data("headline", source="reality")["decisions"] == before + 1:
            times.append((time.perf_counter() - began) * 1000)
    return median(times)


def _idle(service: Service, seconds: float) -> Iterator[Result]:
    measure.wait_for_merges(service)
    time.sleep(KEEP_REPLACED_SECONDS + 5)  # or their going would hide any growth
    cpu, stored = measure.cpu_seconds(service), measure.bytes_in(service.folder)
    time.sleep(seconds)
    yield Result("Idle: CPU", (measure.cpu_seconds(service) - cpu) / seconds * 100, unit="% of a core")
    yield Result("Idle: growth on disk", max(measure.bytes_in(service.folder) - stored, 0), unit="bytes")
