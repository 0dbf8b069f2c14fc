"""A backup that is taken under load restores, and verifies."""

import re
import shutil

import pytest

from tests.queries.admin.test_retention import rows_in
from tests.support.cases import PASS, decide, problem
from tests.support.records import Case, send
from tests.support.signoz import until
from tests.system.durability.load import Load
from truecount_queries.admin.backups import IN_MEMORY, TABLES
from truecount_queries.templates import FOLDER

DIE_ONCE_BEFORE = """
import os, pathlib, sys
from truecount_queries.clickhouse.engine import Engine
died = pathlib.Path(sys.argv[sys.argv.index("--data-dir") + 1]).with_name("died")
def dying(run):
    def instead(self, sql, *more, **options):
        if {!r} in sql and not died.exists():
            died.touch()
            os._exit(1)
        return run(self, sql, *more, **options)
    return instead
Engine.run, Engine.run_long = dying(Engine.run), dying(Engine.run_long)
"""
INSTEAD_OF_RESTORE = """
from truecount_queries.clickhouse.engine import Engine
run_long = Engine.run_long
def impatient(self, sql, *more):
    if not sql.startswith("RESTORE"):
        return run_long(self, sql, *more)
    with self._statement(), self._connect(send_receive_timeout={}) as client:
        client.command("{}")
Engine.run_long = impatient
"""


def halved(content):
    return content[: len(content) // 2]


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


DAMAGE = [
    (".backup", halved),
    ("metadata/*/inbox.sql", None),
    ("metadata/*/inbox.sql", halved),
    ("metadata/*/inbox.sql", lambda content: b"\xff" + content),
    ("metadata/*/raw_logs.sql", lambda content: content.replace(b"`scope_name`", b"`scope_namd`")),
    ("metadata/*/raw_spans.sql", lambda content: content.replace(b"by_trace", b"by_tracd")),
    ("metadata/*/inbox.sql", lambda content: content.replace(b"heads", b"headr")),
    ("data/*/raw_spans/*/checksums.txt", None),
    ("data/*/raw_spans/*/data.bin", None),
    ("data/*/raw_spans/*/data.bin", halved),
    ("data/*/raw_spans/*/data.bin", flipped),
    ("data/*/decisions/*/data.bin", flipped),
    ("data/*/records/*/data.bin", flipped),
]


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
@pytest.mark.parametrize("statement", ["raw_logs ATTACH", "INSERT INTO inbox"])
def test_a_restore_that_was_killed_counts_nothing_and_can_be_finished(taken, service, serve, statement):
    load, before = taken
    flags = ["--backup-dir", service.folder / "data/backups"]
    new = serve(flags=flags, prelude=DIE_ONCE_BEFORE.format(statement))
    assert new.cli("restore", "first").returncode > 0
    new.restart()
    assert new.data("headline")["decisions"] == 0
    added = restore(new, "first").raise_for_status().json()["data"]["raw_rows"]
    assert rows_in(new, "raw_spans", "raw_logs") == added
    load.check(new, before)


@pytest.mark.heavy
def test_it_moves_to_a_server_and_back_into_a_store_in_use(taken, service, serve, clickhouse):
    load, before = taken
    shutil.copytree(service.folder / "data/backups/first", clickhouse.folder / "backups/first")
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


@pytest.mark.slow
@pytest.mark.parametrize("on_server", [False, pytest.param(True, marks=pytest.mark.heavy)])
def test_a_damaged_one_is_refused_and_leaves_the_store_as_it_was(taken, service, serve, request, on_server):
    load, before = taken
    if on_server:
        server = request.getfixturevalue("clickhouse")
        new = serve(flags=["--clickhouse-url", server.url, "--database", "damaged"])
    else:
        new = serve()
    backups = server.folder / "backups" if on_server else new.folder / "data/backups"
    whole = service.folder / "data/backups/first"
    for number, (files, damage) in enumerate(DAMAGE):
        copy = shutil.copytree(whole, backups / f"copy{number}")
        file = max(copy.glob(files), key=lambda path: path.stat().st_size)
        file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
        reply = restore(new, copy.name)
        assert (reply.status_code, "is damaged" in reply.text) == (422, True), (number, reply.text)
    assert new.data("headline")["decisions"] == 0
    restore(new, shutil.copytree(whole, backups / "whole").name).raise_for_status()
    load.check(new, before)


@pytest.mark.slow
def test_parts_that_erasure_and_expiry_rewrote_are_not_taken_for_damaged(serve):
    old, kept, erased = serve(), Case("kept"), Case("erased")
    for case in (kept, erased):
        for number in range(60):  # over 10 MiB, where a part keeps each column in a file of its own
            decide(case, f"r{number}", PASS, **{"gen_ai.input.messages": "x" * 100_000})
    send(old, kept.records + erased.records)
    assert old.cli("forget", "--service", "erased", "--yes").returncode == 0
    old.flags += ["--keep-content", "1s"]
    old.restart()
    until(lambda: rows_in(old, "span_content") == 0)
    assert old.cli("backup", "rewritten").returncode == 0
    assert list(old.folder.glob("data/backups/rewritten/data/*/raw_spans/*/trace_id.bin"))
    new = serve(flags=["--backup-dir", old.folder / "data/backups"])
    restore(new, "rewritten").raise_for_status()
    assert new.data("headline")["correct"] == 60


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("seconds", "sql", "cause"),
    [
        (2, "SELECT sleep(3)", "no answer"),
        (60, "SELECT groupArray(number) FROM numbers(1e8) SETTINGS max_memory_usage = 1", "MEMORY_LIMIT"),
    ],
)
def test_a_failing_server_is_not_taken_for_a_damaged_backup(serve, clickhouse, seconds, sql, cause):
    flags = ["--clickhouse-url", clickhouse.url, "--database", "failing"]
    reply = restore(serve(flags=flags, prelude=INSTEAD_OF_RESTORE.format(seconds, sql)), "first")
    assert (problem(reply), cause in reply.text) == ((503, "storage_fault"), True), reply.text


def test_every_table_is_in_it():
    made = "".join(path.read_text() for path in (FOLDER / "schema/migrations").glob("*.sql"))
    created, dropped = (set(re.findall(rf"TABLE IF {word} (\w+)", made)) for word in ("NOT EXISTS", "EXISTS"))
    assert {"migrations", *(created - dropped)} == {*TABLES, *IN_MEMORY}
