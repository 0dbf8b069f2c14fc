"""The store's files are private, and an erasure names the backups that it does not reach."""

import os
import shutil
from contextlib import suppress

import httpx
import pytest

from tests.support.cases import PASS, decide
from tests.support.files import found_in, paths_in
from tests.support.records import Case, bodies, send
from tests.support.service import COMMAND
from truecount_queries.clickhouse import private_files

DIE_IN_AN_INSERT = """
unlink = os.unlink
def dying(path, **more):
    if str(path).endswith(".raw") and b"a spooled prompt" in open(path, "rb").read():
        os._exit(1)
    unlink(path, **more)
os.unlink = dying
"""


def open_to_others(*folders):
    found = []
    for path in (path for folder in folders for path in (folder, *paths_in(folder))):
        with suppress(FileNotFoundError):
            if not path.is_symlink() and path.stat().st_mode & 0o077:
                found.append(path)
    return found


def decided(service, name, **stated):
    case = Case(name)
    decide(case, "r", PASS, **stated)
    send(service, case.records)


@pytest.mark.slow
def test_new_and_existing_files_are_private(serve, tmp_path):
    backups = tmp_path / "elsewhere"
    service = serve(flags=["--backup-dir", backups], prelude="import os; os.umask(0)")
    folders = service.folder / "data", backups
    decided(service, "private")
    assert service.cli("backup", "one").returncode == 0
    assert open_to_others(*folders) == []
    service.kill()
    for path in (path for folder in folders for path in (folder, *paths_in(folder)) if path.exists()):
        path.chmod(path.stat().st_mode | 0o055)
    service.start()
    assert open_to_others(*folders) == []


def test_a_folder_that_holds_other_things_keeps_its_rights_and_theirs(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    for path in (ours, theirs):
        path.mkdir()
    (ours / "link").symlink_to(theirs)
    for path in (tmp_path, ours, theirs):
        path.chmod(0o755)
    private_files.restrict(tmp_path, [ours])
    assert open_to_others(tmp_path) == [tmp_path, theirs]


@pytest.mark.slow
def test_a_kill_leaves_temporary_files_only_in_the_data_folder_and_until_the_next_start(serve, tmp_path):
    service = serve(prelude=f"import os; os.environ['TMPDIR'] = {os.fspath(tmp_path)!r}{DIE_IN_AN_INSERT}")
    case = Case("spooled")
    case.span("call", op="chat", **{"gen_ai.input.messages": "a spooled prompt"})
    with pytest.raises(httpx.TransportError):
        service.send(*bodies(case.records)[0])
    service.kill()
    spilled = service.folder / "data/clickhouse/tmp/spilled"
    spilled.parent.mkdir(exist_ok=True)
    spilled.touch()
    [spooled] = (service.folder / "data").rglob("*.raw")
    assert (b"a spooled prompt" in spooled.read_bytes(), found_in(tmp_path, b"prompt")) == (True, set())
    service.command = COMMAND
    service.start()
    assert (spooled.exists(), spilled.exists()) == (False, False)


@pytest.mark.slow
@pytest.mark.parametrize("on_server", [False, pytest.param(True, marks=pytest.mark.heavy)])
def test_an_erasure_names_the_backups_that_hold_what_it_took(serve, request, on_server):
    server = request.getfixturevalue("clickhouse") if on_server else None
    service = serve(flags=["--clickhouse-url", server.url] if server else [])

    def back_up(name):
        service.http.post("/api/v1/admin/backup", params={"name": name}).raise_for_status()

    decided(service, "kept")
    back_up("earlier")
    decided(service, "erased")
    for name in ("monday", "deleted", "tuesday"):
        back_up(name)
    shutil.rmtree((server.folder if server else service.folder / "data") / "backups/deleted")
    assert (
        "may hold it: earlier, monday, tuesday."
        in service.cli("forget", "--service", "erased", "--dry-run").stdout
    )
    assert "still hold it: monday, tuesday." in service.cli("forget", "--service", "erased", "--yes").stdout
    assert service.http.post("/api/v1/admin/forget?service=erased").json()["data"]["backups"] == []
