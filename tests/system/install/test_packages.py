"""The product and the SDK, installed as a user would into an environment that has nothing."""

import subprocess
import sys
import zipfile

import pytest

from tests.support.service import free_port

pytestmark = pytest.mark.heavy

RECORD = """
import truecount
with truecount.decision("triage") as d:
    d.record_response({"model": "gpt-4o-mini", "usage": {"prompt_tokens": 100_000, "completion_tokens": 0}})
    d.check(truecount.checkers.json_schema({"type": "object"}), "{}")
"""


def files_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return set(archive.namelist())


def test_the_demo_runs_from_a_git_url_and_from_wheels(environment, root, tmp_path):
    for project in (root, root / "sdk"):
        build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, project]
        subprocess.run(build, check=True, capture_output=True)
    wheels = list(tmp_path.glob("*.whl"))
    assert set.isdisjoint(*map(files_in, wheels))
    for sources in ([f"git+{root.as_uri()}"], wheels):
        environment.install(*sources)
        assert "by math: $0.003262" in environment.output("truecount", "demo")
        environment.output("pip", "uninstall", "--yes", "truecount", "truecount-sdk")


def test_the_sdk_alone_records_and_its_extra_asks_without_the_engine(environment, root, serve):
    environment.install(root / "sdk")
    installed = environment.output("pip", "freeze").lower()
    unwanted = ("chdb", "clickhouse", "fastapi", "grpcio", "httpx==", "pandas", "pyyaml", "rich==", "typer")
    assert [name for name in unwanted if name in installed] == []

    port = free_port()
    service = serve(flags=["--otlp-http-port", port])
    endpoint = f"import os; os.environ['OTEL_EXPORTER_OTLP_ENDPOINT'] = 'http://127.0.0.1:{port}'"
    environment.output("python", "-c", endpoint + RECORD)

    assert environment.run("truecount", "headline").stderr.endswith('pip install "truecount-sdk[cli]"\n')
    environment.install("truecount-sdk[cli]")
    assert "$0.015000" in environment.output("truecount", "headline", "--url", service.url, "--wait", "60")
    assert environment.run("truecount", "serve").returncode == 2
