"""The product and the SDK, installed as a user would into an environment that has nothing."""

import subprocess
import sys

import pytest

from tests.support.service import free_port

pytestmark = pytest.mark.heavy

RECORD = """
import truecount
with truecount.decision("triage") as d:
    d.record_response(model="zz", cost_usd=0.25)
    d.check(truecount.checkers.exact("a"), "a")
"""


def test_the_demo_runs_from_a_git_url_and_from_a_wheel(environment, root, tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, root]
    subprocess.run(build, check=True, capture_output=True)
    for source in (f"git+{root.as_uri()}", *tmp_path.glob("*.whl")):
        environment.install(source)
        assert "by math: $0.003262" in environment.output("truecount", "demo")
        environment.output("pip", "uninstall", "--yes", "truecount")


def test_the_sdk_alone_records_and_asks_without_the_engine(environment, root, serve):
    environment.install(root / "sdk")
    installed = environment.output("pip", "freeze").lower()
    assert [name for name in ("chdb", "clickhouse", "pandas", "fastapi") if name in installed] == []

    port = free_port()
    service = serve(flags=["--otlp-http-port", port])
    endpoint = f"import os; os.environ['OTEL_EXPORTER_OTLP_ENDPOINT'] = 'http://127.0.0.1:{port}'"
    environment.output("python", "-c", endpoint + RECORD)
    assert "$0.250000" in environment.output("truecount", "headline", "--url", service.url, "--wait", "60")
    assert environment.run("truecount", "serve").returncode == 2
