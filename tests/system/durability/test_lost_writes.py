"""The embedded engine ignores a write that fails. A cap on a file's size makes one fail, like a disk that
fills after the service has seen room on it, but at a chosen place."""

import random
import resource
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.cases import PASS
from tests.support.records import PROTOBUF, Case, bodies
from tests.support.service import COMMAND
from tests.support.signoz import until
from truecount_queries.clickhouse.lost_writes import PROBE_BYTES

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")]

CAP = 2 * PROBE_BYTES
MENDED = "Tables were loaded again"

BLIND = """
import os, resource, sys, time
from contextlib import suppress
from pathlib import Path
from truecount_queries.clickhouse import lost_writes
from truecount_queries.clickhouse.engine import Engine, EngineFault
lost_writes.require_room = lambda folder: None
cap = lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
def await_a_merge():
    while not any(Path(sys.argv[1]).glob("clickhouse/data/store/t/all_1_*_1")):
        time.sleep(0.001)
"""
TEAR_AN_EXPIRY = f"""{BLIND}
from truecount_queries.admin import caretaker
caretaker.RETRY_SECONDS, whole = 1, Engine.run_long
def torn(*arguments):
    Engine.run_long = whole
    cap(0)
    try:
        whole(*arguments)
    finally:
        cap(resource.RLIM_INFINITY)
Engine.run_long = torn
"""
OPEN = """
lost_writes.WATCH_SECONDS = float(sys.argv[2])
lost_writes.KEEP_REPLACED_SECONDS = int(20 * lost_writes.WATCH_SECONDS)
engine = Engine.in_folder(Path(sys.argv[1]), "store")
"""
FILL = """
engine.run("CREATE TABLE t (s String) ENGINE = MergeTree ORDER BY ()")
engine.run("SYSTEM STOP MERGES t")
for _ in range(8):
    engine.run("INSERT INTO t SELECT randomString(100000)")
"""
TEAR_A_MERGE = f"""{FILL}
cap(150000)
with suppress(EngineFault):  # the watcher may be first to see it
    engine.run("SYSTEM START MERGES t", in_memory=True)
await_a_merge()
"""
TEAR_A_MERGE_AS_IT_OPENS = """
watch = lost_writes.LostWrites.__init__
def late(*arguments):
    await_a_merge()
    cap(resource.RLIM_INFINITY)
    watch(*arguments)
lost_writes.LostWrites.__init__ = late
cap(150000)
"""
TEAR_A_MUTATION = """
cap(4096)
with suppress(EngineFault):
    engine.run(f"ALTER TABLE t DELETE WHERE s = '{'x' * 20000}' SETTINGS mutations_sync = 0")
cap(resource.RLIM_INFINITY)
"""
TEAR_THE_INBOX = """
from truecount_queries.intake import inbox
lost_writes.SPILL_SECONDS = 100  # so that only a checked statement asks, however slow the machine
engine.run(
    "CREATE TABLE inbox (writer String, seq UInt64, spans UInt64, logs UInt64, received DateTime64, s String)"
    " ENGINE = MergeTree ORDER BY seq SETTINGS min_bytes_for_wide_part = 0"
)
engine.run("INSERT INTO inbox SELECT 'w', 1, 1, 0, now64(), ''")
cap(50000)  # tears only the last column, so the batch can be read
engine.run("INSERT INTO inbox SELECT 'w', 2, 1, 0, now64(), randomString(100000)", in_memory=True)
cap(resource.RLIM_INFINITY)
for _ in range(2):
    try:
        print([batch.seq for batch in inbox.pending(engine, {}, {"w": 2}, 10)])
    except EngineFault:
        print("refused")
engine.close()
"""
READ = """
with suppress(EngineFault):  # an attempt that was torn under the cap may be noticed only now
    engine.run("OPTIMIZE TABLE t FINAL")
print(engine.rows("SELECT uniqExact(s) AS n FROM t")[0]["n"])
engine.close()
"""


def python(folder, watch_seconds, *steps, before=""):
    command = [sys.executable, "-c", "\n".join([BLIND, before, OPEN, *steps]), folder, str(watch_seconds)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@contextmanager
def files_capped(service, size=CAP):
    before = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    yield
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, before)


def post(service, number, size):
    """A correct decision at a dollar, whose prompt does not compress below `size`."""
    case, prompt = Case(f"case-{number}"), random.Random(number).randbytes(size).hex()
    case.event(case.span("call", op="chat", cost=1.0, **{"gen_ai.input.messages": prompt}).name, **PASS)
    return service.http.post(
        "/v1/traces", content=bodies(case.records)[0][1], headers={"content-type": PROTOBUF}
    )


def assert_whole(service, decisions):
    until(lambda: post(service, 0, 10).status_code == 200)  # sent again
    until(lambda: service.http.get("/healthz").json()["status"] == "ok")
    assert service.cli("verify").returncode == 0
    service.restart()
    headline = service.data("headline")
    assert (headline["correct"], headline["spend_usd"]) == (decisions, decisions)
    assert list(service.folder.glob("data/clickhouse/store/*/*/detached/*")) == []


def test_a_torn_insert_is_not_acknowledged(serve):
    service = serve(prelude=BLIND)
    post(service, 0, 10).raise_for_status()
    service.get("headline")
    with files_capped(service, 1200):  # room for the rows, which the driver spools, and not for their part
        refused = post(service, 1, 10)
        assert (refused.status_code, b"disk is full" in refused.content) == (503, True)
        assert service.data("headline")["correct"] == 1
    assert_whole(service, 1)


def test_a_torn_batch_is_not_read_for_counting_before_its_writer_has_noticed(tmp_path):
    assert python(tmp_path, 100, TEAR_THE_INBOX).splitlines() == ["refused", "[1]"]


def test_a_torn_merge_gives_way_to_its_sources(serve):
    service, stored = serve(), 0
    with files_capped(service):
        for _ in range(200):
            stored += post(service, stored, CAP // 5).status_code == 200
            if MENDED in service.log:
                break
    assert MENDED in service.log
    until(lambda: post(service, stored, 10).status_code == 200)  # which may have been stored, though refused
    assert_whole(service, stored + 1)


def test_a_torn_merge_is_undone_while_nothing_else_runs(tmp_path):
    assert python(tmp_path, 0.2, TEAR_A_MERGE, "time.sleep(10); cap(resource.RLIM_INFINITY)", READ) == "8"


def test_a_torn_merge_is_undone_after_a_kill(tmp_path):
    python(tmp_path, 100, TEAR_A_MERGE, "time.sleep(5); os._exit(0)")
    assert python(tmp_path, 100, READ) == "8"


def test_a_merge_that_is_torn_during_a_start_is_undone(tmp_path):
    python(tmp_path, 100, FILL, "engine.close()")
    python(tmp_path, 0.5, "time.sleep(20); engine.close()", before=TEAR_A_MERGE_AS_IT_OPENS)
    assert python(tmp_path, 100, READ) == "8"


@pytest.mark.parametrize("killed", [False, True])
def test_a_mutation_that_is_cut_short_does_not_keep_its_table_from_loading(tmp_path, killed):
    if killed:
        python(tmp_path, 100, FILL, "engine._lost_writes = None", TEAR_A_MUTATION, "os._exit(0)")
    assert python(tmp_path, 100, *([] if killed else [FILL, TEAR_A_MUTATION]), READ) == "8"


def test_a_torn_backup_is_not_called_done(serve):
    service = serve()
    post(service, 0, 2 * CAP).raise_for_status()
    service.get("headline")
    with files_capped(service):
        result = service.cli("backup", "torn")
    assert (result.returncode > 0, "the backup torn is not whole" in result.stderr) == (True, True)
    assert service.cli("backup", "whole").returncode == 0
    assert_whole(service, 1)


def test_no_table_is_defined_on_a_disk_without_room(serve):
    service = serve()
    post(service, 0, 10).raise_for_status()
    service.get("headline")
    with files_capped(service, 0):
        assert service.http.post("/api/v1/admin/rebuild").status_code == 503
        assert service.data("headline")["correct"] == 1
    assert all(path.stat().st_size for path in service.folder.glob("data/clickhouse/store/*/*/*.sql"))
    assert_whole(service, 1)


def test_a_torn_expiry_is_done_again(serve):
    service = serve(prelude=TEAR_AN_EXPIRY)
    post(service, 0, 10).raise_for_status()
    service.flags += ["--keep-content", "1s"]
    service.restart()
    until(lambda: "An expiry or an erasure failed" in service.log)
    left = {"sql": "SELECT count() FROM span_content_v1"}
    until(lambda: service.http.post("/api/v1/sql", json=left).json().get("data", {}).get("rows") == [[0]])
    service.command = COMMAND
    assert_whole(service, 1)
