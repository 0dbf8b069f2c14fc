"""A store and a backup that the first release made open whole. make_fixture.py says what they hold."""

import json
import subprocess
import sys
import tarfile

import pytest

from tests.support.files import QUICK_CLEANUP, found_in
from tests.support.records import Case, send
from tests.support.signoz import until
from tests.system.privacy.planted import CARD
from tests.system.upgrade.make_fixture import ANSWERS, ARCHIVE, CONFIG, FILES, OUTCOMES, ask, rows_in

FOREVER = ["--keep-content", "forever"]
PRIVATE = rb"private[a-z -]*?(raw|content|whole|erased)"
# Makes the rows that have their content 90 days older than they are. A partition's key cannot be updated.
AGE = """
import sys
from chdb.session import Session
session = Session(sys.argv[1])
session.query('''
    INSERT INTO truecount.raw_spans SELECT * REPLACE (received - INTERVAL 90 DAY AS received)
    FROM (SELECT * FROM truecount.raw_spans WHERE expired = 'nothing');
    ALTER TABLE truecount.raw_spans DELETE
    WHERE expired = 'nothing' AND received > (SELECT min(received) + INTERVAL 1 DAY FROM truecount.raw_spans)
    SETTINGS mutations_sync = 1, allow_nondeterministic_mutations = 1,
        mutations_execute_subqueries_on_initiator = 1
''')
"""
# As if that release had stopped during a recount, and with the ids of an erasure listed by its own views.
UNFINISHED = """
import sys
from chdb.session import Session
session = Session(sys.argv[1])
session.query('''
    USE truecount;
    CREATE TABLE term_0000000099_00000000_next AS settled;
    INSERT INTO forgotten SELECT 'pending', left(id, 25), id FROM grades_v1 WHERE stated_key LIKE 'whole-%';
    INSERT INTO erasures (erasure, done, attributes) SELECT 'pending', false, any(attributes) FROM erasures
''')
"""
HOLD_RECOUNT = """
import os, time
from truecount_queries.counting.generation import Generation
advance = Generation.advance
def wait_then_advance(generation, until):
    while os.path.exists("{}"):
        time.sleep(0.02)
    return advance(generation, until)
Generation.advance = wait_then_advance
"""


@pytest.fixture
def data(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "data"


def as_then(now, then):
    """An answer, without the fields that later releases added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_then(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


def assert_same_answers(service):
    service.get("spend")
    for question, then in json.loads(ANSWERS.read_text()).items():
        for row in then["rows"] if question.startswith("candidates") else ():
            for example in row["examples"]:
                del example["reason"]  # it was the whole explanation, which is content now
        assert as_then(ask(service, question), then) == then, question


def assert_whole(service):
    assert_same_answers(service)
    assert (rows_in(service, "raw_spans_v1"), rows_in(service, "span_content_v1")) == (8, 4)
    explained = {
        grade["evaluation"]: grade["explanation"] for grade in ask(service, "decisions/whole:0")["grades"]
    }
    assert explained == {
        "exact": 'got "a private answer in whole" for order 7',
        "paid": "ticket whole-0 is closed",
    }
    # The file states no times, so it is the same grades only if the store still knows when it first came.
    assert service.upload(OUTCOMES).json()["data"]["matched"] == 12
    assert len(service.data("decisions/whole:0")["grades"]) == 2
    assert service.cli("rebuild").returncode == 0
    assert_same_answers(service)
    assert service.cli("verify").returncode == 0

    shown = "".join(
        service.http.post("/api/v1/sql", json={"sql": f"SELECT * FROM {view}"}).text
        for view in ("raw_spans_v1", "raw_logs_v1")
    )
    assert ("private" in shown, str(CARD) in shown, "gold" in shown) == (False, False, True)


@pytest.mark.slow
def test_its_store_opens_whole_and_its_expired_rows_lose_what_is_now_content(serve, data, tmp_path):
    backups = (data / "backups").rename(tmp_path / "backups")
    assert found_in(data, PRIVATE) == {"raw", "content", "whole"}
    flags = ["--data-dir", data, "--backup-dir", backups, *FOREVER]
    service = serve(CONFIG, FILES, flags, prelude=QUICK_CLEANUP)
    assert_whole(service)
    until(lambda: found_in(data, PRIVATE) == {"whole"})
    assert service.http.post("/api/v1/admin/forget?service=whole").json()["data"]["backups"] == ["released"]


@pytest.mark.slow
def test_its_backup_restores_whole_and_likewise(serve, data):
    service = serve(CONFIG, FILES, ["--backup-dir", data / "backups", *FOREVER], prelude=QUICK_CLEANUP)
    service.http.post("/api/v1/admin/restore?name=released").raise_for_status()
    assert_whole(service)
    until(lambda: found_in(service.folder / "data", PRIVATE) == {"whole"})


@pytest.mark.slow
def test_a_first_start_with_no_settings_expires_nothing_that_its_owner_kept_or_mapped(serve, data):
    subprocess.run([sys.executable, "-c", AGE, data / "clickhouse"], check=True)
    (data / "backups").rename(data.with_name("backups"))
    service = serve(prelude=QUICK_CLEANUP)
    service.flags += ["--data-dir", data]
    (service.folder / "truecount.toml").unlink()
    service.restart()
    assert "--keep-content forever (remembered)" in service.log
    assert "[attributes] for app.team, app.ticket" in service.log
    until(lambda: not found_in(data, b"private notes in content"))
    assert rows_in(service, "span_content_v1") == 4

    service.flags += ["--keep-raw", "1s"]
    service.restart()
    until(lambda: rows_in(service, "raw_spans_v1") == 0)
    service.configure(CONFIG, FILES)
    service.restart()
    assert_same_answers(service)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["store", "backup"])
def test_no_answer_is_wrong_without_a_warning_while_it_is_recounted(serve, data, tmp_path, source):
    hold = tmp_path / "hold"
    hold.touch()
    flags = ["--data-dir", data] if source == "store" else ["--backup-dir", data / "backups"]
    service = serve(CONFIG, FILES, [*flags, *FOREVER, "--max-backlog", 5], prelude=HOLD_RECOUNT.format(hold))
    if source == "backup":
        service.http.post("/api/v1/admin/restore?name=released&wait=0").raise_for_status()

    def at_once(route, **parameters):
        return service.http.get(f"/api/v1/{route}", params={"wait": 0} | parameters).raise_for_status().json()

    gate = at_once("gate", baseline="zz", candidate="other")
    assert gate["data"]["outcome"] == "not_enough_data"
    for answer in (gate, *map(at_once, ("headline", "spend", "quality", "decisions", "candidates"))):
        warnings = {warning["code"]: warning["message"] for warning in answer["warnings"]}
        assert ("empty_store" in warnings, "for this release" in warnings["recounting"]) == (False, True)
    progress, health = at_once("admin/rebuild")["data"], service.http.get("/healthz").json()
    assert (progress["running"], progress["rows_done"], progress["rows_total"] > 5) == (True, 0, True)
    assert (health["recounting"], health["settled_through"]) == (True, None)
    sql = "SELECT settled_through IS NULL, waiting_since IS NOT NULL FROM status_v1"
    assert service.http.post("/api/v1/sql?wait=0", json={"sql": sql}).json()["data"]["rows"] == [[1, 1]]
    send(service, [Case("meanwhile").span("step")])  # though history is more than the bound on the backlog
    assert "matched_early" in service.upload(OUTCOMES, wait=0).raise_for_status().text
    hold.unlink()
    assert_same_answers(service)


@pytest.mark.slow
def test_an_erasure_that_it_left_unfinished_is_finished(serve, data):
    subprocess.run([sys.executable, "-c", UNFINISHED, data / "clickhouse"], check=True)
    (data / "backups").rename(data.with_name("backups"))
    assert found_in(data, b"ticket whole")
    service = serve(CONFIG, FILES, ["--data-dir", data, *FOREVER], prelude=QUICK_CLEANUP)
    until(lambda: not ask(service, "admin/forget")["running"])
    assert service.data("headline", source="reality")["decisions"] == 8
    assert service.cli("verify").returncode == 0
    until(lambda: not found_in(data, b"ticket whole"))
