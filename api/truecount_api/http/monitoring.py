"""How the service is doing, for a health check and for Prometheus."""

from collections.abc import Iterator
from typing import Literal

from prometheus_client import REGISTRY, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from typing_extensions import TypedDict

from truecount_api.answers.graders import standing
from truecount_api.server.config_watch import ConfigState
from truecount_api.server.service import Service
from truecount_queries import periods


class Health(TypedDict):
    status: Literal["ok", "degraded"]
    config: ConfigState
    failing_graders: list[str]
    settles: bool
    settled_through: str | None
    backlog_rows: int
    recounting: bool
    pull_lag_seconds: float | None
    pull_backlog_rows: int | None


def health(service: Service) -> Health:
    store, lag = service.store, service.puller.lag if service.puller else None
    status = store.count.status
    through = status.progress.counted.settled_through
    failing = status.failing or store.writer.failing or store.caretaker.failing or store.engine.is_straying
    failing_graders = standing.failing(service)
    faults = service.config.fault, service.graders.is_failing, failing_graders, lag and lag.stalled
    return {
        "status": "degraded" if failing or any(faults) else "ok",
        "config": service.config.state,
        "failing_graders": failing_graders,
        "settles": store.count.settler is not None,
        "settled_through": periods.rfc3339(through) if through else None,
        "backlog_rows": status.backlog_rows,
        "recounting": status.recount is not None,
        "pull_lag_seconds": round(lag.seconds, 1) if lag else None,
        "pull_backlog_rows": lag.backlog_rows if lag else None,
    }


def metrics(service: Service) -> bytes:
    return generate_latest(REGISTRY) + generate_latest(_Gauges(service))


class _Gauges(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        now = health(self._service)
        for name, meaning, value in (
            ("degraded", "1 while the config file or any of the work fails.", now["status"] != "ok"),
            ("settles", "1 in the instance that settles.", now["settles"]),
            ("recounting", "1 while history is recounted.", now["recounting"]),
            ("backlog_rows", "Rows that are stored and not yet counted.", now["backlog_rows"]),
            ("lag_seconds", "The age of the oldest such row.", self._service.store.count.status.lag_seconds),
            ("pull_lag_seconds", "Since the last pull from SigNoz that succeeded.", now["pull_lag_seconds"]),
            ("pull_backlog_rows", "Rows of SigNoz's history that are not pulled.", now["pull_backlog_rows"]),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"truecount_{name}", meaning, value)
