"""Recounts history from the raw rows, while the old count goes on answering."""

from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.shapes import CodedWarning, Rebuild
from truecount_api.server.service import Service


def start(service: Service) -> Answer[Rebuild]:
    """A config file that no longer reads is refused, and changes nothing."""
    service.config.rebuild()
    return progress(service)


def progress(service: Service) -> Answer[Rebuild]:
    recount = service.store.count.status.recount
    data: Rebuild = {
        "running": recount is not None,
        "rows_done": recount.rows_done if recount else None,
        "rows_total": recount.rows_total if recount else None,
    }
    return answer(service, not_sql("rebuild"), {}, 0, lambda: (data, _without_config(service)))


def _without_config(service: Service) -> list[CodedWarning]:
    """Someone who has put a cure in a file that the service does not read would take it to be applied."""
    if service.config.state != "none":
        return []
    how = f"put it in {service.config.path}"
    return [coded("no_config_file", f"No config file was read. If you meant to change a setting, {how}.")]
