"""Erasure, backup and restoring."""

from datetime import UTC, datetime

from truecount_api.answers import parameters
from truecount_api.answers.envelope import Answer, answer, not_sql
from truecount_api.answers.shapes import Backup, Erasing, Forgotten
from truecount_api.server.service import Service
from truecount_queries.admin import in_force
from truecount_queries.errors import Unavailable


def forget(service: Service, asked: parameters.ForgetParameters) -> Answer[Forgotten]:
    selector = asked.selector()
    # What is still on its way would be missed, and then counted.
    lag = service.puller.lag if service.puller else None
    if not service.store.count.wait(asked.wait) or (lag and (lag.backlog_rows or lag.stalled)):
        raise Unavailable("Some data is not pulled or counted yet; try again when it is.", code="busy")
    found = service.store.forget(selector, dry_run=asked.dry_run)
    data: Forgotten = {
        "dry_run": asked.dry_run,
        "decisions": found["decisions"],
        "calls": found["calls"],
        "spend_usd": float(found["spend_usd"]),
        "grades": found["grades"],
        "traces": found["traces"],
        "other_spans": found["other_spans"],
        "other_logs": found["other_logs"],
        "examples": sorted(found["examples"]),
        "backups": found["backups"],
    }
    bound = {selector.field: selector.value}
    return answer(service, not_sql("forget", *bound), bound, 0, lambda: (data, []))


def erasing(service: Service) -> Answer[Erasing]:
    caretaker, running = service.store.caretaker, service.store.is_erasing()
    done, total = caretaker.erased
    data: Erasing = {
        "running": running,
        "failing": running and caretaker.failing,
        "traces_done": done if total else None,
        "traces_total": total or None,
    }
    return answer(service, not_sql("forget"), {}, 0, lambda: (data, []))


def back_up(service: Service, asked: parameters.BackupParameters) -> Answer[Backup]:
    name = f"truecount-{datetime.now(UTC):%Y%m%d-%H%M%S}" if asked.name is None else asked.name
    data: Backup = {"name": name, "raw_rows": service.store.back_up(name)}
    return answer(service, not_sql("backup", "name"), {"name": name}, 0, lambda: (data, []))


def restore(service: Service, asked: parameters.RestoreParameters) -> Answer[Backup]:
    data: Backup = {"name": asked.name, "raw_rows": service.store.restore(asked.name)}
    count = service.store.count
    config = in_force.config(service.store.engine, service.config.given)
    if config != count.config:
        count.recount(config)  # the backup has brought its [attributes] or its price list
    return answer(service, not_sql("restore", "name"), {"name": asked.name}, asked.wait, lambda: (data, []))
