"""The README's and the manual's examples run, and the docs leave nothing out."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import toyworld
from tests.support.paths import ROOT
from tests.support.service import ENVIRONMENT
from truecount_api.answers.quality import CHECKS
from truecount_api.answers.warnings import _NOTES
from truecount_api.http.mcp import TOOLS

DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("*/*.md"))
README, API = (ROOT / "README.md").read_text(), (DOCS / "reference/api.md").read_text()
SOURCE = "".join(
    path.read_text() for part in ("api", "ingest", "queries") for path in (ROOT / part).rglob("*.py")
)


def blocks(text, kind):
    return re.findall(rf"```{kind}\n(.*?)```", text, re.S)


@pytest.fixture(scope="module")
def toy(service):
    toyworld.send_run(service.url)
    service.get("spend")
    return service


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", DOCS / "README.md", *PAGES],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.+)", target.read_text(errors="ignore"), re.M)
        anchors = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
        assert not anchor or anchor in anchors, (path, anchor)


def test_the_index_lists_every_page():
    index = (DOCS / "README.md").read_text()
    assert [page.name for page in PAGES if f"({page.relative_to(DOCS)})" not in index] == []


@pytest.mark.parametrize("name", ["quickstart", "own-agent"])
@pytest.mark.slow
def test_the_first_steps(serve, name):
    service, page = serve(with_config=False), (DOCS / f"start/{name}.md").read_text()
    (service.folder / "agent.py").write_text("".join(blocks(page, "python")))
    (service.folder / "docs").symlink_to(DOCS)
    assert blocks(page, "csv") in ([], [(DOCS / "start/sample/tickets.csv").read_text()])
    variables = ENVIRONMENT | {
        "PATH": f"{Path(sys.executable).parent}:{ENVIRONMENT['PATH']}",
        "TRUECOUNT_URL": service.url,
        "OTEL_EXPORTER_OTLP_ENDPOINT": service.url,
    }
    _install, *steps = re.findall(r"```sh\n([^`]*)```\n(?:\n```text\n([^`]*)```)?", page)
    assert steps
    for commands, shown in steps:
        for command in commands.splitlines():
            result = subprocess.run(
                ["sh", "-c", command], cwd=service.folder, env=variables, capture_output=True, text=True
            )
            assert result.returncode == 0, (command, result.stderr)
            service.get("spend")
        assert [line for line in shown.splitlines() if line not in result.stdout] == [], result.stdout


def test_the_readme(toy):
    assert blocks(README, "text")[0] in toy.cli("headline").stdout
    variables = ENVIRONMENT | {"OTEL_EXPORTER_OTLP_ENDPOINT": toy.url, "OTEL_SERVICE_NAME": "readme"}
    subprocess.run([sys.executable, "-c", *blocks(README, "python")], env=variables, check=True)
    headline = toy.data("headline", service="readme")
    assert (headline["correct"], headline["unpriced"]) == (1, 0)
    for line in blocks(README, "sh")[-1].splitlines():
        result = toy.cli(*shlex.split(line, comments=True)[1:])
        assert (result.returncode, bool(result.stdout)) == (0, True), line


@pytest.mark.slow
@pytest.mark.parametrize("guide", ["comparing", "routing", "judges", "drift"])
def test_the_examples_of_advice(toy, guide):
    for line in blocks((DOCS / f"guides/{guide}.md").read_text(), "sh")[0].splitlines():
        result = toy.cli(*shlex.split(line)[1:])
        assert (result.returncode, result.stdout.startswith("No ")) == (0, False), (line, result.stderr)


@pytest.mark.slow
def test_the_examples_of_cascades(toy, tmp_path):
    for line in blocks((DOCS / "guides/cascades.md").read_text(), "sh")[0].splitlines():
        result = toy.cli(*shlex.split(line.replace("routes.json", str(tmp_path / "routes.json")))[1:])
        assert (result.returncode, "needs_checker" in result.stderr) == (0, True), (line, result.stderr)


def test_the_api_pages_examples_have_answers(toy):
    paths = re.findall(r"curl 'http://127.0.0.1:8420(.*)'", API)
    assert paths
    for path in paths:
        data = toy.http.get(path).raise_for_status().json()["data"]
        assert data.get("rows") or data.get("decisions") or data.get("sql"), path


def test_every_route_and_parameter_is_documented(toy):
    names = set(re.findall(r"`([^`\n]+)`", (DOCS / "reference/routes.md").read_text()))
    for path, methods in toy.http.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items() if path.startswith("/api") else ():
            assert f"{method.upper()} {path.removeprefix('/api/v1')}" in names
            assert {p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"} <= names


def test_the_documented_tools_are_those_that_are_served():
    section = re.search(r"## MCP tools\n(.*?)##", (DOCS / "reference/routes.md").read_text(), re.S)[1]
    assert re.findall(r"`(\w+)`", section) == list(TOOLS)


def test_every_code_and_check_is_documented():
    codes = re.findall(r'(?:code ?= ?|coded\(\s*|_counted\(\s*)"(\w+)"', SOURCE)
    assert len(codes) > 30
    codes += [*CHECKS, *(code for code, _ in _NOTES.values())]
    documented = API + (DOCS / "reference/checks.md").read_text()
    assert [code for code in codes if f"`{code}`" not in documented] == []


def test_the_guides_that_the_first_steps_name_exist():
    script = (ROOT / "api/truecount_api/web/static/first-steps.js").read_text()
    guides = re.findall(r'"([\w/-]+\.md)"', script)
    assert guides
    assert [guide for guide in guides if not (ROOT / "docs" / guide).exists()] == []
