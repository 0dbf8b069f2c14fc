"""Joining a server that a team already runs: its users, its grants, and what can go wrong."""

import re
from contextlib import closing

import pytest

from tests.support.clickhouse import ClickHouse
from tests.support.paths import ROOT
from tests.support.records import Case, send
from tests.support.service import Service, free_port, shared, truecount
from tests.support.signoz import SigNoz, until
from truecount_queries.clickhouse import engine
from truecount_queries.errors import Invalid

DOCS = ROOT / "docs"
GRANTS, BACKUP_GRANTS = (
    re.findall(r"^(GRANT .*) TO truecount;$", (DOCS / page).read_text(), re.M)
    for page in ("guides/signoz.md", "guides/operations.md")
)
PASSWORD, ESCAPED = "p@ss/word", "p%40ss%2Fword"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    users = [
        ("truecount", PASSWORD, GRANTS),
        ("own_only", PASSWORD, [grant for grant in GRANTS if "signoz" not in grant]),
        ("keeper", PASSWORD, GRANTS + BACKUP_GRANTS),
        ("reader", PASSWORD, ["GRANT SELECT ON *.*"]),
    ]
    with closing(ClickHouse(tmp_path_factory.mktemp("server"), users)) as server:
        yield server


def url_for(server, user, password=ESCAPED):
    return server.url.replace("//", f"//{user}:{password}@")


def refusal(url, *flags):
    done = truecount(
        "serve", "--port", 0, "--otlp-http-port", 0, "--otlp-grpc-port", 0, "--clickhouse-url", url, *flags
    )
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert "word" not in (done.stdout + done.stderr).replace("password", "")
    return done.stderr.splitlines()[-1]


@pytest.mark.heavy
def test_what_keeps_it_from_starting_is_named(server):
    assert "does not answer" in refusal(f"http://u:{ESCAPED}@127.0.0.1:{free_port()}")
    assert "refused the user or the password" in refusal(url_for(server, "truecount", "wrong-word"))
    assert "the grant CREATE DATABASE ON truecount.*" in refusal(url_for(server, "reader"))
    assert "must look like" in refusal(f"tcp://u:{ESCAPED}@127.0.0.1:9000")
    assert "after its migrator has run" in refusal(server.url, "--signoz")
    SigNoz(server.client)
    assert "the grant SELECT" in refusal(url_for(server, "own_only"), "--signoz")


def test_an_old_server_is_refused(server, monkeypatch):
    monkeypatch.setattr(engine, "OLDEST_VERSION", "99.1")
    with pytest.raises(Invalid, match=r"is at \d+\.\d+.*upgrade it to 99.1"):
        engine.Engine.on_server(server.url, "truecount")


@pytest.mark.heavy
def test_the_documented_grants_are_enough(server, serve):
    signoz, case = SigNoz(server.client), Case("granted")
    server.client.command("DROP DATABASE IF EXISTS truecount SYNC")
    case.span("call", op="chat", id="r", cost=0.25)
    case.log("call", evaluation="exact", source="math", label="pass")
    send(signoz, case.records)

    service = serve(flags=["--clickhouse-url", url_for(server, "truecount"), "--signoz"])
    until(lambda: service.data("headline")["spend_usd"] == 0.25)
    assert (
        service.upload("response_id,source,evaluation,label\ngranted:r,reality,paid,no").json()["data"][
            "matched"
        ]
        == 1
    )
    assert (
        service.cli("sql", "SELECT sum(cost_usd) AS usd FROM decisions_v1", "--format", "csv").stdout
        == "usd\n0.25\n"
    )
    assert [service.cli(command).returncode for command in ("rebuild", "verify", "doctor")] == [0, 0, 0]
    service.configure('[sources]\nliked = "human"')
    assert service.cli("rebuild").returncode == 0
    service.configure('[sources]\nliked = "ai_judge"')
    service.restart()
    until(lambda: "The count is restated." in service.log)
    assert service.data("headline")["spend_usd"] == 0.25
    assert service.cli("forget", "--service", "granted", "--yes").returncode == 0
    assert service.data("spend")["calls"] == 0
    assert "BACKUP ON" in service.cli("backup").stderr
    assert "word" not in service.log


@pytest.mark.heavy
def test_the_documented_grants_are_enough_to_back_up_and_restore(server, serve):
    flags = ["--clickhouse-url", url_for(server, "keeper")]
    first, case = serve(flags=flags), Case("kept")
    send(first, [case.span("call", op="chat", cost=0.25)])
    spent = first.data("spend")
    assert first.cli("backup", "kept").stderr == ""
    first.kill()
    server.client.command("DROP DATABASE truecount SYNC")
    second = serve(flags=flags)
    assert second.cli("restore", "kept").stderr == ""
    assert second.data("spend") == spent


def test_the_sceptics_audit_over_signozs_own_table(server):
    signoz = SigNoz(server.client)
    Service.send_files(signoz, sorted(shared("data/gradebook-run").glob("otlp*/0*")) * 2)
    [sql] = [
        b
        for b in re.findall(r"```sql\n(.*?)```", (DOCS / "guides/audits.md").read_text(), re.S)
        if "signoz_traces" in b
    ]
    sql = sql.replace("$start_timestamp", "1800").replace("$end_timestamp", "4000000000")
    [row] = server.client.query(sql).named_results()
    assert (row["decisions"], row["correct"]) == (420, 268)
    assert row["cost_per_correct_usd"] == pytest.approx(0.001506732239)
