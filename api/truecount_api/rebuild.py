"""Recounts history from the raw rows, while the old count goes on answering."""

from pathlib import Path

from truecount.answers import Rebuild
from truecount_api import config_file
from truecount_api.answer import Answer, answer, not_sql
from truecount_queries.store import Store


def start(store: Store, config: Path | None) -> Answer[Rebuild]:
    """A config file that no longer reads is refused, and changes nothing."""
    store.settler.recount(config_file.load(config))
    return progress(store)


def progress(store: Store) -> Answer[Rebuild]:
    recount = store.settler.status.recount
    data: Rebuild = {
        "running": recount is not None,
        "rows_done": recount.rows_done if recount else None,
        "rows_total": recount.rows_total if recount else None,
    }
    return answer(store, not_sql("rebuild"), {}, 0, lambda: (data, []))
