"""The commands and the client, against a real service that holds the toy world's run."""

import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
import typer

from tests.sdk.cli.traffic import NOON, attributes, call, lines
from tests.support.paths import ROOT
from tests.support.service import COMMAND, ENVIRONMENT, truecount
from toyworld.demos import counting as demo
from truecount import Client, TruecountError
from truecount.cli.app import application

pytestmark = pytest.mark.slow

DOC = "".join(
    (ROOT / f"docs/reference/{page}.md").read_text() for page in ("cli", "commands", "client", "routes")
)
ODD_MODEL = "=[bold]m[/bold]:smile:\x1b[2J"
ODD_ID = "odd/../a b?#1"
LONG_NAME = "a very long evaluation name, " * 4 + '"quoted" [red]'
SIMULATED = ("--label", "drivers=simulated")


@pytest.fixture(scope="module", autouse=True)
def demo_output(service):
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as printed:
        patch.setenv("COLUMNS", "80")
        demo.show(service.url)
    unsourced = {
        "name": "gen_ai.evaluation.result",
        "timeUnixNano": str(NOON),
        "attributes": attributes(
            {"gen_ai.evaluation.name": LONG_NAME, "gen_ai.evaluation.score.label": "pass"}
        ),
    }
    for request in (call("odd", ODD_ID, ODD_MODEL, events=[unsourced]), call("shop", "shop-1")):
        service.send("traces", lines(request), "application/json")
    grades = f"response_id,label,time\n{ODD_ID},no,2026-03-02\n{ODD_ID},yes,2026-03-03\n"
    service.upload(grades, **{"default.source": "reality", "default.evaluation": "solved"}).raise_for_status()
    service.get("spend")
    return printed.getvalue()


@pytest.fixture
def client(service):
    with Client(service.url) as client:
        yield client


def commands(group=None, prefix=""):
    for name, command in (group or typer.main.get_command(application())).commands.items():
        yield from (
            commands(command, f"{name} ") if hasattr(command, "commands") else [(prefix + name, command)]
        )


def flags(command):
    return {flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")}


def test_the_demo_tells_the_story_within_80_columns(demo_output):
    story = [
        "simulated",
        "by math: $0.003262",
        "248 of 360",
        "181 of 236",
        "Flattering",
        "(opinion)",
        "route_choice",
    ]
    assert re.search(".*".join(map(re.escape, story)), demo_output, re.DOTALL)
    assert max(map(len, demo_output.splitlines())) <= 80


def test_each_command_offers_what_its_route_takes(service):
    paths, offered = service.http.get("/openapi.json").json()["paths"], dict(commands())
    routes = {path: item for path, item in paths.items() if re.fullmatch(r"/api/v1/\w+", path)}
    del routes["/api/v1/cases"]  # `run` posts to it
    del routes["/api/v1/proposals"]  # `init` reads it
    imports = {"--column", "--default", "--source", "--evaluation", "--scope", "--grader"}
    for path, item in routes.items():
        name = path.removeprefix("/api/v1/")
        name = {"grades": "import grades", "graders": "graders list", "statements": "statement list"}.get(
            name, name
        )
        operation = item.get("get") or item["post"]
        takes = {f"--{parameter['name'].replace('_', '-')}" for parameter in operation.get("parameters", [])}
        takes |= {"--label"} if "--model" in takes else set()
        takes |= {
            "decisions": {"--all"},
            "runs": {"--all"},
            "queries": {"--version"},
            "import grades": imports,
        }.get(name, set())
        takes |= {"gate": {"--markdown", "--junit", "--offline"}, "routing": {"--export", "--cascades"}}.get(
            name, set()
        )
        assert flags(offered[name]) == takes | {"--url", "--token", "--format"}, name


def test_filters_reach_the_query(cli):
    filters = "--model a --model b --label k=x=1 --label k=y --from 2026-03-01 --tz Asia/Tokyo --format json"
    asked = json.loads(cli("headline", *filters.split()).out)["query"]["parameters"]
    assert (asked["model"], asked["label_keys"], asked["label_values"]) == (["a", "b"], ["k"], [["x=1", "y"]])
    assert asked["from"] == "2026-02-28T15:00:00Z"


@pytest.mark.parametrize(
    "name",
    [
        "headline",
        "breakdown",
        "correction",
        "agreement",
        "spend",
        "decisions",
        "quality",
        "trials",
        "routing",
        "judges",
    ],
)
def test_every_format(cli, client, name):
    answer = getattr(client, name)(labels={"drivers": "simulated"})
    assert cli(name, *SIMULATED, "--format", "json").data == answer.data
    table = cli(name, *SIMULATED).out.splitlines()
    assert re.fullmatch(rf"{name} v1 \w{{8}}, rules \d+, config \w{{8}}, as of \S+", table[-1])
    assert max(map(len, table)) <= 80
    header, *rows = csv.reader(io.StringIO(cli(name, *SIMULATED, "--format", "csv").out))
    frame = answer.to_pandas()
    assert (header, len(rows)) == (list(frame.columns), len(frame))


def test_a_wide_breakdown_has_the_interval_on_cost(cli, client, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    low, high = client.breakdown(by=["model"], labels={"drivers": "simulated"}).data["rows"][0][
        "cost_per_correct_ci"
    ]
    assert (
        cli("breakdown", "--by", "model", *SIMULATED)
        .out.splitlines()[2]
        .endswith(f"${low:.6f} to ${high:.6f}")
    )


def test_values_and_views_are_listed(cli):
    assert "simulated-small" in cli("values", "--of", "model").out.splitlines()
    assert "decisions_v1,id,String" in cli("views", "--format", "csv").out.splitlines()


def test_an_empty_selection(cli):
    for name in ("headline", "breakdown", "agreement", "decisions"):
        assert cli(name, "--model", "none").out.startswith("No decisions")
    assert cli("breakdown", "--model", "none", "--format", "csv").out.startswith(
        "decision_type,model,source,"
    )
    assert ",verdict_math," in cli("decisions", "--model", "none", "--format", "csv").out


def test_unknown_is_not_zero_and_text_stays_text(cli):
    odd = ("--service", "odd", "--source", "reality")
    result = cli("breakdown", "--by", "model", *odd)
    assert result.out.splitlines()[2].split() == [
        "=[bold]m[/bold]:smile:\\u001b[2J",
        *("1/1", "100%", "21-100%", "unknown", "unknown"),
    ]
    assert "Warning (unpriced)" in result.err
    assert "Warning" not in result.out
    assert re.search(r"True, by reality +unknown +1 +unknown", cli("correction", *odd).out)
    for name in ("headline", "spend", "decisions"):
        shown = cli(name, *odd).out
        assert "unknown" in shown
        assert "reality" in shown
        assert "$0" not in shown
    [row] = csv.DictReader(io.StringIO(cli("decisions", *odd, "--format", "csv").out))
    assert (row["model"][:2], row["cost_usd"], row["verdict_reality"]) == ("'=", "", "correct")


def test_a_decision_is_explained(cli):
    shown = cli("decisions", ODD_ID).out
    assert "unknown, for want of a stated cost" in shown
    assert "1,000 in, 100 out" in shown
    assert "solved: correct\n  Stands." in shown
    assert "solved: incorrect\n  Does not stand. Superseded" in shown


def test_a_cure_pastes_as_printed(cli):
    shown = cli("doctor", "--service", "odd").out
    assert shown.startswith("HIGH")
    pasted = shown[shown.index("\n[sources]\n") :].split("\n\n")[0]
    assert tomllib.loads(pasted) == {"sources": {LONG_NAME: "ai_judge"}}


def test_all_pages(cli):
    every = ("decisions", *SIMULATED, "--all", "--limit", 150, "--from", "9000d", "--format")
    ids = [row["id"] for row in cli(*every, "json").data["rows"]]
    assert len(set(ids)) == len(ids) == 360
    assert [row["id"] for row in csv.DictReader(io.StringIO(cli(*every, "csv").out))] == ids
    cursor = re.search(r"--cursor (\S+)", cli("decisions", *SIMULATED, "--limit", 2).out)[1]
    assert cli("decisions", *SIMULATED, "--cursor", cursor).out.startswith(ids[2])


def test_import(cli, service, tmp_path):
    path = tmp_path / "Export.CSV"
    path.write_text("Reply;Solved;Time\nshop-1;yes;02/03/2026 10:00\nshop-2;no;02/03/2026 10:00\n")
    options = (
        "--column response_id=Reply --column label=Solved --source human --evaluation solved --grader desk"
    )
    command = ("import", "grades", path, *options.split(), "--tz", "Europe/Berlin", "--date-order", "dmy")
    assert (
        "stored nothing\n  Matched a decision: 1\n  Unmatched: 1\n    - shop-2"
        in cli(*command, "--dry-run").out
    )
    assert service.data("decisions", service="shop")["rows"] == []
    assert cli(*command).out.startswith("Imported 2 rows")
    [grade] = service.data("decisions/shop-1")["grades"]
    assert (grade["source"], grade["grader"], grade["time"]) == ("human", "desk", "2026-03-02T09:00:00Z")
    assert "from its tokens and the bundled prices" in cli("decisions", "shop-1").out


def test_rebuild_waits_for_the_new_count(cli, service):
    before = service.get("spend")["query"]["config_sha256"]
    service.configure("[thresholds]\nunused = 0.5\n")
    assert cli("rebuild").out.startswith("History is recounted.")
    assert service.get("spend", wait=0)["query"]["config_sha256"] != before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("headline --source ai_judge", "opinion"),
        ("breakdown --by modle", "Did you mean 'model'"),
        ("headline --label team", "--label takes"),
        ("decisions missing", "No decision has"),
        ("decisions ..", "No decision has"),
        ("decisions some-id --model m", "'model' is not a parameter"),
        ("decisions some-id --all", "not both"),
        ("import grades missing.csv", "Cannot read missing.csv"),
        ("import grades outcomes.pdf", "must be CSV, Excel or JSON Lines"),
    ],
)
def test_a_refusal_is_one_line_and_exit_code_2(cli, command, cause):
    result = cli(*command.split())
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_the_client_takes_dates_and_refuses_what_would_not_filter(client):
    noon = datetime(2026, 3, 1, 14, tzinfo=timezone(timedelta(hours=2)))
    assert client.spend(service=["odd", "shop"], from_=noon, to=date(2026, 3, 2)).data["calls"] == 2
    assert client.spend(service="odd", to=noon.astimezone(UTC)).data["calls"] == 0
    with pytest.raises(TruecountError, match="model is empty"):
        client.spend(model=[])
    with pytest.raises(TruecountError, match="Did you mean 'model'") as raised:
        client.spend(modle="m")
    assert (raised.value.code, raised.value.status) == ("unknown_parameter", 422)


def test_without_pandas_there_is_a_hint(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(TruecountError, match=r"pip install .truecount-sdk\[pandas]"):
        client.spend().to_pandas()


def test_version():
    assert re.fullmatch(r"truecount \d+\.\d+\S*\n", truecount("--version").stdout)


@pytest.mark.parametrize("format", ["table", "csv"])
def test_a_closed_pipe_is_quiet(service, format):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "spend", "--url", service.url, "--format", format]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=ENVIRONMENT)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, b"")


def test_the_docs_examples_run(cli, capsys):
    [shell], [python] = (re.findall(rf"```{kind}\n(.*?)```", DOC, re.DOTALL) for kind in ("sh", "python"))
    for line in shell.splitlines():
        result = cli(*shlex.split(line)[1:])
        assert result.code == 0, (line, result.err)
        assert not result.out.startswith("No decisions"), line
    exec(python, {})
    assert capsys.readouterr().out.startswith("248 0.00326")


def test_everything_is_documented():
    for name, command in commands():
        assert f"`truecount {name}" in DOC
        assert flags(command) <= set(re.findall(r"--[a-z-]+", DOC)), name
    for method in vars(Client):
        assert method.startswith("_") or re.search(rf"[`(]{method}\b", DOC), method
