"""What cannot be delivered is kept privately, and goes later only where it was meant to go."""

import os
import stat
from pathlib import Path

import pytest

from tests.sdk.recording.process import DECIDE, run
from tests.sdk.recording.sink import dropped, named, otlp_sink
from truecount.recording.delivery.destination import Destination
from truecount.recording.delivery.spool import Spool, root

slow = pytest.mark.slow

NEXT = "import truecount\nwith truecount.decision('next'): pass"


def test_it_is_private_and_holds_no_secret_and_the_next_process_delivers_it(sink, spool):
    url = sink.url.replace("//", "//user:hunter2@")
    token = {"OTEL_EXPORTER_OTLP_HEADERS": "x-key=s3cret"}
    sink.status = 503
    told = run("import os; os.umask(0)" + DECIDE, url, **token).stderr
    [folder] = spool.iterdir()
    assert f"could not deliver 2 spans to {sink.url}/v1/traces. They are kept in {folder}" in told
    assert {stat.S_IMODE(path.stat().st_mode) for path in (spool, folder)} == {0o700}
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}
    written = told.encode() + b"".join(path.read_bytes() for path in folder.iterdir())
    assert [secret for secret in (b"hunter2", b"s3cret") if secret in written] == []

    sink.status = 200
    assert run(NEXT, url, **token).stderr == ""
    assert sorted(span.name for span in sink.spans) == ["chat m", "decision next", "decision t"]
    assert list(folder.glob("*.pb")) == []


@slow
def test_it_goes_to_no_other_endpoint_and_no_other_account(sink):
    sink.status = 503
    run(DECIDE, sink.url, OTEL_EXPORTER_OTLP_HEADERS="x-key=ours")
    sink.status = 200
    with otlp_sink() as other:
        run(NEXT, other.url, OTEL_EXPORTER_OTLP_HEADERS="x-key=ours")
    run(NEXT, sink.url, OTEL_EXPORTER_OTLP_HEADERS="x-key=theirs")
    assert [span.name for span in sink.spans + other.spans] == ["decision next"] * 2


@slow
@pytest.mark.parametrize("status", [200, 307, 401, 404, 500])
def test_an_answer_that_is_not_otlps_success_or_refusal_loses_nothing(sink, status):
    sink.status, sink.reply = status, (b"<h1>Sign in</h1>", [("Content-Type", "text/html")])
    assert "could not deliver 2 spans" in run(DECIDE, sink.url).stderr
    sink.status, sink.reply, sink.spans = 200, (), []
    run(NEXT, sink.url)
    assert (len(named(sink, "decision t")), dropped(sink)) == (1, 0)


@slow
def test_a_file_that_was_cut_short_is_counted_as_dropped(sink, spool):
    sink.status = 503
    run(DECIDE, sink.url)
    for path in spool.rglob("*.pb"):
        path.write_bytes(path.read_bytes()[:-9])
    sink.status = 200
    run(NEXT, sink.url)
    assert (dropped(sink), list(spool.rglob("*.pb"))) == (2, [])


@slow
def test_a_trickle_through_an_outage_makes_few_files(sink, spool):
    sink.status = 503
    run("import time\n" + (DECIDE + "time.sleep(0.3)\n") * 12, sink.url)
    assert len(list(spool.rglob("*.pb"))) <= 4
    sink.status = 200
    run(NEXT, sink.url)
    assert len(named(sink, "decision t")) == 12


def test_a_link_in_the_folders_place_is_neither_written_nor_read(tmp_path, spool):
    ours = Spool.of(Destination("http", "http://127.0.0.1/v1/traces"))
    (tmp_path / "elsewhere").mkdir()
    spool.mkdir(parents=True)
    ours.folder.symlink_to(tmp_path / "elsewhere")
    for use in (ours.files, lambda: ours.write(b"", 0)):
        with pytest.raises(PermissionError, match="is a link"):
            use()
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_what_a_killed_process_was_writing_is_swept_and_a_write_under_way_is_not():
    ours = Spool.of(Destination("http", "http://127.0.0.1/v1/traces"))
    whole = ours.write(b"whole", 1)
    for name in ("old.part", "new.part"):
        (ours.folder / name).touch()
    os.utime(ours.folder / "old.part", (0, 0))
    assert ours.files() == [whole]
    assert [path.name for path in ours.folder.glob("*.part")] == ["new.part"]


def test_the_folder_is_in_the_home_unless_that_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert root() == tmp_path / ".local/state/truecount-unsent"
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
    assert root().name == f"truecount-unsent-{os.geteuid()}"


def test_no_test_gives_its_processes_the_users_own_folder():
    from tests.support.service import ENVIRONMENT

    assert Path(ENVIRONMENT["XDG_STATE_HOME"]).name.startswith("truecount-tests-")
