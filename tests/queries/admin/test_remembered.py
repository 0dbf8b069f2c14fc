"""A store remembers its retention and its [attributes], and so does its backup."""

import pytest

from tests.queries.admin.test_retention import rows_in
from tests.support.cases import PASS
from tests.support.records import Case, send
from tests.support.signoz import until

CONFIG = '[attributes]\nkey = "app.ticket"'


def send_keyed(service, name):
    case = Case(name)
    case.span("call", op="chat", cost=1.0, **{"app.ticket": f"{name}:the ticket"})
    case.log(key="the ticket", **PASS)
    send(service, case.records)


def restart(service, *flags, config=None):
    service.flags = [*service.flags[:6], *flags]
    service.configure(config or "")
    if config is None:
        (service.folder / "truecount.toml").unlink()
    service.restart()
    return [line for line in service.log.splitlines() if "In force" in line][-1]


@pytest.mark.slow
def test_a_start_without_them_keeps_them_and_one_with_them_changes_them(serve):
    service = serve(CONFIG, flags=["--keep-content", "forever", "--keep-raw", "1s"])
    send_keyed(service, "before")
    said = restart(service)
    assert "--keep-content forever (remembered), --keep-raw 1s (remembered)" in said
    assert "app.ticket as key (remembered)" in said
    send_keyed(service, "after")
    until(lambda: rows_in(service, "raw_spans", "raw_logs") == 0)
    assert service.cli("rebuild").returncode == 0
    assert service.data("headline")["correct"] == 2

    assert "--keep-raw forever (as given)" in restart(service, "--keep-raw", "forever", config="")
    assert service.data("headline")["correct"] == 0
    assert "--keep-raw forever (remembered), [attributes] none (remembered)" in restart(service)


@pytest.mark.slow
def test_a_new_store_takes_them_from_a_backup(serve):
    old, new = serve(CONFIG, flags=["--keep-content", "forever"]), serve()
    send_keyed(old, "moved")
    assert old.cli("backup", "moved").returncode == 0
    unused = ["--data-dir", new.folder / "never-configured"]
    said = restart(new, *unused, "--backup-dir", old.folder / "data/backups")
    assert "--keep-content 30d (the default)" in said
    assert new.cli("restore", "moved").returncode == 0
    assert new.data("headline")["correct"] == 1
    assert "--keep-content forever (remembered)" in restart(new, *unused)
