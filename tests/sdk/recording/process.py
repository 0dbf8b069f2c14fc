"""Runs Python in a process of its own, since a global tracer provider can be set only once."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

from tests.support.paths import ROOT

DECIDE = """
import truecount
with truecount.decision("t") as d:
    d.record_response(model="m", cost_usd=0.25)
"""


def environment(variables):
    return {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")} | variables


def run(script, endpoint, code=0, **variables):
    result = run_python("-c", script, OTEL_EXPORTER_OTLP_ENDPOINT=endpoint, **variables)
    assert result.returncode == code, result.stderr
    return result


@contextmanager
def running(script, endpoint, **variables):
    """The script can wait for the test with `input()`."""
    with subprocess.Popen(
        [sys.executable, "-u", "-c", script],
        env=environment({"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, **variables}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def run_python(*arguments, cwd=ROOT, **variables):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=environment(variables),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=120,
    )


def examples(page):
    """A manual page's Python examples, as one script."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    return "\n".join(blocks)
