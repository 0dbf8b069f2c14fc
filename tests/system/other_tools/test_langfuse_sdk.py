"""Langfuse's real SDKs, with only their host and keys changed, counted against what their model served."""

import re
import subprocess
import sys
from pathlib import Path

import genai_prices
import pytest

from tests.support.paths import ROOT
from tests.system.libraries.test_live import model  # noqa: F401
from tests.system.other_tools.traffic import CALL_USD

pytestmark = pytest.mark.heavy

LIBRARIES = ["langfuse==5.4.0", "openai==3.76.1"]
VERSION_4 = "langfuse==4.18.0"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has the libraries in `5`, and in `4` only the older SDK, which shares the rest."""
    folder = tmp_path_factory.mktemp("langfuse")
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--target"]
    subprocess.run([*install, folder / "5", *LIBRARIES], check=True)
    subprocess.run([*install, folder / "4", "--no-deps", VERSION_4], check=True)
    return folder


def run(folder, version, arguments, **environment):
    # Nothing else is inherited, so that no proxy or real key is within its reach.
    environment |= {"PYTHONPATH": f"{folder / version}:{folder / '5'}", "LANGFUSE_PUBLIC_KEY": "pk-lf-any"}
    command = [sys.executable, "-S", "-P", *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(("version", "port"), [("5", "url"), ("4", "otlp_url")])
def test_calls_dollars_and_verdicts(folder, service, model, version, port):  # noqa: F811
    name = f"langfuse-{version}"
    run(
        folder,
        version,
        [Path(__file__).with_name("langfuse_agent.py")],
        LANGFUSE_BASE_URL=getattr(service, port),
        LANGFUSE_SECRET_KEY="wr1te",
        OTEL_SERVICE_NAME=name,
        OPENAI_BASE_URL=f"http://127.0.0.1:{model.server_port}/v1",
        OPENAI_API_KEY="unused",
    )

    def headline(source, **filters):
        data = service.data("total", service=name, source=source, **filters)
        return data["decisions"], data["correct"], data["spend_usd"]

    assert [call.prompt for call in model.served] == ["T-1", "T-1", "T-2", "T-2"]
    served = float(sum(genai_prices.calc_price(call.usage, call.model).total_price for call in model.served))
    spend = service.data("spend", service=name)
    assert (spend["calls"], spend["unpriced_calls"]) == (6, 0)
    assert spend["input_tokens"] == sum(call.usage.input_tokens for call in model.served) + 1010
    assert spend["spend_usd"] == pytest.approx(served + CALL_USD + 0.25, abs=1e-10)
    in_session = pytest.approx(served + CALL_USD, abs=1e-10)
    assert headline("math") == (3, 2, in_session)
    assert headline("reality") == (1, 1, in_session)
    assert headline("unknown") == (1, 1, 0.25)
    labels = {"label.user": "u-1", "label.customer": "acme", "label.tags": '["vip","beta"]'}
    assert headline("math", **labels) == (3, 2, in_session)


def test_the_guides_way_to_send_to_both(folder, service, serve):
    """A second service stands in for Langfuse."""
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/guides/other-tools.md").read_text(), re.S)[1]
    work = 'langfuse.start_observation(name="a", as_type="generation", cost_details={"total": 2}).end()'
    langfuse = serve()
    run(
        folder,
        "5",
        ["-c", example + work],
        LANGFUSE_BASE_URL=langfuse.url,
        LANGFUSE_SECRET_KEY="sk-lf-any",
        OTEL_SERVICE_NAME="both",
        TRUECOUNT_URL=service.url,
        TRUECOUNT_TOKEN="wr1te",
    )
    assert [its.data("spend", service="both")["spend_usd"] for its in (service, langfuse)] == [2, 2]
