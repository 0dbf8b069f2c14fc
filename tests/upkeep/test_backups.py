"""A backup that is taken under load restores, and verifies."""

import re
import shutil

import pytest

from tests.api.cases import PASS, decide, problem
from tests.durability.load import Load
from tests.pull.signoz import until
from tests.rules.records import Case, send
from truecount_queries.templates import FOLDER
from truecount_queries.upkeep.backups import TABLES

DIE_BEFORE_THE_INBOX = """
import os
from truecount_queries.engine import Engine
run = Engine.run
Engine.run = lambda self, sql, *a, **k: os._exit(1) if "inbox ATTACH" in sql else run(self, sql, *a, **k)
"""


@pytest.fixture(scope="module")
def taken(service):
    """The load, and what it had had acknowledged when the backup began."""
    with Load(service).running() as load:
        until(lambda: any(load.readings))
        before = set(load.acknowledged)
        assert "as first." in service.cli("backup", "first").stdout
        until(lambda: len(load.acknowledged) > len(before) + 3)
    return load, before


def restore(service, name):
    return service.http.post("/api/v1/admin/restore", params={"name": name})


@pytest.mark.slow
def test_it_restores_into_a_new_store(taken, service, serve):
    load, before = taken
    new = serve(flags=["--backup-dir", service.folder / "data/backups"])
    assert new.cli("restore", "first").returncode == 0
    load.check(new, before)
    assert problem(restore(new, "first")) == (422, "invalid")
    load.check(new, before)


@pytest.mark.slow
def test_a_restore_that_is_cut_short_counts_nothing_and_is_not_doubled(taken, service, serve):
    new = serve(flags=["--backup-dir", service.folder / "data/backups"], prelude=DIE_BEFORE_THE_INBOX)
    assert new.cli("restore", "first").returncode > 0
    new.restart()
    assert "was cut short" in restore(new, "first").json()["detail"]
    assert new.data("headline")["decisions"] == 0


@pytest.mark.heavy
def test_it_moves_to_a_server_and_back_into_a_store_in_use(taken, service, serve, clickhouse):
    load, before = taken
    shutil.copytree(service.folder / "data/backups", clickhouse.folder / "backups")
    moved = serve(flags=["--clickhouse-url", clickhouse.url, "--database", "moved"])
    restore(moved, "first").raise_for_status()
    load.check(moved, before)

    name = moved.http.post("/api/v1/admin/backup").raise_for_status().json()["data"]["name"]
    used = serve('[sources]\nother = "math"', flags=["--backup-dir", clickhouse.folder / "backups"])
    case = Case("own")
    decide(case, "r", PASS)
    send(used, case.records)
    assert used.data("headline")["correct"] == 1
    restore(used, name).raise_for_status()
    assert used.data("headline")["correct"] == moved.data("headline")["correct"] + 1
    assert used.cli("verify").returncode == 0


@pytest.mark.slow
def test_refusals_name_the_cause(taken, service):
    backups = service.folder / "data/backups"
    shutil.copytree(backups / "first", backups / "damaged")
    shutil.rmtree(backups / "damaged/data")
    for command, name, cause in [
        ("backup", "first", "exists already"),
        ("backup", "../up", "with no path"),
        ("backup", "a'b", "with no path"),
        ("restore", "absent", "no whole backup named absent"),
        ("restore", "damaged", "is damaged"),
        ("restore", "first", "has that backup's rows already"),
    ]:
        reply = service.http.post(f"/api/v1/admin/{command}", params={"name": name})
        assert (reply.is_client_error, cause in reply.json()["detail"]) == (True, True), reply.text


def test_every_table_is_in_it():
    made = "".join(path.read_text() for path in (FOLDER / "migrations").glob("*.sql"))
    assert {"migrations", *re.findall(r"CREATE TABLE IF NOT EXISTS (\w+)", made)} == {*TABLES, "heartbeats"}
