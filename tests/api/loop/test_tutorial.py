"""The tutorial's commands, as they are written, and the demo that takes the same steps."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import ROOT
from tests.support.service import ENVIRONMENT, truecount

pytestmark = pytest.mark.heavy

TUTORIAL = (ROOT / "docs/start/tutorial.md").read_text()


def test_the_tutorial(service, tmp_path):
    variables = ENVIRONMENT | {
        "PATH": f"{Path(sys.executable).parent}:{ENVIRONMENT['PATH']}",
        "TRUECOUNT_URL": service.url,
        "OTEL_EXPORTER_OTLP_ENDPOINT": service.url,
    }
    steps = re.findall(r"```sh\n([^`]*)```\n(?:\n```text\n([^`]*)```)?", TUTORIAL)[1:]
    assert len(steps) >= 7
    for commands, shown in steps:
        service.get("spend")
        result = subprocess.run(
            ["sh", "-ec", commands], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        assert result.returncode == (3 if "# exits with 3" in commands else 0), (commands, result.stderr)
        printed = " ".join(result.stdout.split())
        assert [line for line in shown.splitlines() if " ".join(line.split()) not in printed] == [], (
            result.stdout
        )


def test_the_demo():
    result = truecount("demo", "--loop")
    assert result.returncode == 0, result.stderr
    steps = (
        r"\n1  \w+  booking / booking.once",
        "replay: 10 of 10 trials passed",
        "before: 0 of 20 trials passed",
        "Gate: pass",
        r"Online before  27.5%.*Online after   0%.*better",
    )
    assert re.search(".*".join(steps), result.stdout, re.S), result.stdout
