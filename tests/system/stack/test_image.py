"""The Dockerfile's steps in a clean environment, then the Compose file's commands on what they installed."""

import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from tests.support.paths import ROOT
from tests.support.service import ENVIRONMENT, free_port
from tests.support.signoz import SigNoz, until
from tests.system.stack.test_compose import SERVICES

from . import querier
from .signoz_api import SigNozApi

pytestmark = pytest.mark.heavy

PREFIX = "/opt/truecount"


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    """What `.dockerignore` lets into a build."""
    folder = tmp_path_factory.mktemp("context")
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def installed(context, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("image")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    variables = ENVIRONMENT | {"PATH": path, "PIP_COMPILE": "0"}  # most of the modules are never imported
    for step in re.findall(r"^RUN (.+)", (ROOT / "Dockerfile").read_text(), re.M):
        command = step.replace(PREFIX, str(prefix))
        subprocess.run(command, shell=True, cwd=context, env=variables, check=True)
    return prefix


def environment(name, installed, **local):
    """A service's variables at their defaults, with local addresses."""
    stated = SERVICES[name]["environment"]
    defaults = {key: re.sub(r"\$\{\w+:-(.*)\}", r"\1", value) for key, value in stated.items()}
    return defaults | local | {"PATH": f"{installed}/bin:{os.defpath}"}


def test_the_stacks_commands_fill_the_first_screen_at_every_start(installed, clickhouse, tmp_path):
    assert not list(installed.glob("lib/*/site-packages/chdb*"))
    SigNoz(clickhouse.client)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    variables = environment(
        "truecount",
        installed,
        TRUECOUNT_CLICKHOUSE_URL=clickhouse.url,
        TRUECOUNT_CONFIG=str(ROOT / "signoz/service/truecount.toml"),
        TRUECOUNT_PORT=str(port),
    )

    def here(command):
        return [
            word.replace("$$", "$").replace("8420", str(port)).replace("http://collector:4318", url)
            for word in command
        ]

    def run(name, **local):
        variables = environment(name, installed, **local)
        subprocess.run(here(SERVICES[name]["command"]), env=variables, cwd=tmp_path, check=True)

    def is_healthy():
        _, *probe = here(SERVICES["truecount"]["healthcheck"]["test"])
        return subprocess.run(probe, env=variables, capture_output=True).returncode == 0

    def decisions_shown(since):
        httpx.get(f"{url}/api/v1/spend?wait=60", trust_env=False).raise_for_status()
        [board] = [board for board in signoz.dashboards.values() if board["name"] == "truecount"]
        period = int(since * 1000), int(time.time() * 1000)
        return querier.show(clickhouse.client, board["spec"]["panels"]["decisions"], *period)

    assert not is_healthy()
    service = subprocess.Popen(["truecount", "serve"], env=variables, cwd=tmp_path)
    try:
        until(is_healthy)
        with closing(SigNozApi(clickhouse.client.query)) as signoz:
            for toy_run, decisions in (("true", 360), ("true", 360), ("false", 0)):
                started = time.time()
                run("provision", TRUECOUNT_SIGNOZ_URL=signoz.url)
                run("toy-run", TRUECOUNT_TOY_RUN=toy_run)
                assert decisions_shown(since=started) == decisions
            assert (len(signoz.dashboards), len(signoz.rules)) == (2, 5)
    finally:
        service.kill()
        service.wait()
    assert not list(tmp_path.iterdir()), "the containers' files are read-only"


def test_a_wheel_built_from_the_sdist_holds_the_dashboards_and_alerts(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    committed = {f"truecount_api/cli/{path.relative_to(ROOT)}" for path in ROOT.glob("signoz/*/*.json")}
    with zipfile.ZipFile(wheel) as archive:
        assert set() < committed <= set(archive.namelist())
