"""Whether the config file is in force: as an answer of its own, as warnings, and as findings."""

from truecount_api.answers import cure_steps
from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.parameters import Parameters
from truecount_api.answers.setup.shapes import ConfigStatus
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries.reports.setup import sample

_WARNINGS = {
    "pending": coded(
        "config_pending", "The config file has just changed, and this does not follow it yet. Ask again."
    ),
    "faulty": coded(
        "config_fault",
        "The config file cannot be used, so this follows the last good one. `truecount doctor` says why.",
    ),
}


def caught_up(service: Service, seconds: float) -> list[CodedWarning]:
    """Waits for a change of the config file to be taken up, and warns if the file is not in force."""
    state = service.config.wait(seconds)
    return [_WARNINGS[state]] if state in _WARNINGS else []


def config(service: Service, asked: Parameters, *, with_content: bool) -> Answer[ConfigStatus]:
    def read() -> tuple[ConfigStatus, list[CodedWarning]]:
        recount = service.store.count.status.recount
        return {
            "state": service.config.state,
            "file": cure_steps.config_name(service.settings, with_paths=with_content),
            "file_sha256": service.config.file_sha256,
            "fault": _fault(service, with_content),
            "rows_done": recount.rows_done if recount else None,
            "rows_total": recount.rows_total if recount else None,
        }, []

    return answer(service, not_sql("config"), {}, asked.wait, read)


def findings(service: Service, *, with_paths: bool) -> dict[str, tuple[int, list[str]]]:
    """For `/quality`: each check's count and examples."""
    mapped = service.store.count.config.attributes
    unmatched = [f"{name}, read as {mapped[name]}" for name in sample.lacking(service.store.engine, mapped)]
    faults = list(filter(None, [_fault(service, with_paths)]))
    return {"config_fault": (len(faults), faults), "unmatched_attributes": (len(unmatched), unmatched)}


def _fault(service: Service, with_paths: bool) -> str | None:
    fault = service.config.fault
    return fault if with_paths or not fault else "The cause is in the log, and is told to the administrator."
