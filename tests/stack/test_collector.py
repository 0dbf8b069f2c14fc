"""A real OpenTelemetry Collector in front of the receiver loses nothing when the service restarts."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import httpx
import pytest
import yaml

from tests.service import free_port, shared

pytestmark = pytest.mark.heavy

BUILDER = "go.opentelemetry.io/collector/cmd/builder@v0.165.0"
HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def run():
    return shared("data/gradebook-run")


@pytest.fixture(scope="module")
def program(run, tmp_path_factory):
    if not shutil.which("go"):
        pytest.skip("needs Go")
    folder = tmp_path_factory.mktemp("collector")
    subprocess.run(
        ["go", "run", BUILDER, "--config", HERE / "collector-builder.yaml"], cwd=folder, check=True
    )
    return folder / "collector"


def configuration(port, exporter, endpoint):
    """The stack's own receiver, batching and pipelines, with OTLP in place of SigNoz's exporters."""
    config = yaml.safe_load((HERE.parents[1] / "signoz/collector.yaml").read_text())
    protocols = config["receivers"]["otlp"]["protocols"]
    protocols["http"]["endpoint"] = f"127.0.0.1:{port}"
    protocols["grpc"]["endpoint"] = f"127.0.0.1:{free_port()}"
    config["exporters"] = {exporter: {"endpoint": endpoint, "tls": {"insecure": True}}}
    for pipeline in config["service"]["pipelines"].values():
        pipeline["exporters"] = [exporter]
    config["service"]["telemetry"] = {"metrics": {"level": "none"}}
    return yaml.safe_dump(config)


@pytest.mark.parametrize("exporter", ["otlp_grpc", "otlp_http"])
def test_gradebooks_run_arrives_whole_across_a_restart(serve, program, run, tmp_path, exporter):
    port, grpc_port, log = free_port(), free_port(), tmp_path / "log"
    service = serve(flags=["--otlp-grpc-port", grpc_port])
    endpoint = f"127.0.0.1:{grpc_port}" if exporter == "otlp_grpc" else service.url
    (tmp_path / "config.yaml").write_text(configuration(port, exporter, endpoint))
    expected = json.loads((run / "expected.json").read_text())
    first, *rest = sorted((run / "otlp").iterdir())

    def send(path):
        url = f"http://127.0.0.1:{port}/v1/{path.name.split('.')[-2]}"
        headers = {"content-type": "application/x-protobuf"}
        httpx.post(url, content=path.read_bytes(), headers=headers, trust_env=False).raise_for_status()

    def decisions(source):
        return service.data("headline", source=source)["decisions"]

    def until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)

    with log.open("w") as output:
        collector = subprocess.Popen([program, "--config", tmp_path / "config.yaml"], stderr=output)
    try:
        until(lambda: "Everything is ready" in log.read_text())
        send(first)
        until(lambda: decisions("math") > 0)
        assert decisions("math") < expected["math"]["decisions"]
        service.kill()
        for path in rest:
            send(path)
        until(lambda: "Will retry" in log.read_text())
        service.start()
        until(lambda: all(decisions(s) == expected[s]["decisions"] for s in ("math", "reality")))
    finally:
        collector.kill()
        collector.wait()

    for source in ("math", "reality", "provable"):
        headline = service.data("headline", source=source)
        assert {name: headline[name] for name in expected[source]} == pytest.approx(expected[source])
    assert "Dropping data" not in log.read_text()
