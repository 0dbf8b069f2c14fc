"""Runs Python in a process of its own, since a global tracer provider can be set only once."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_python(*arguments, cwd=ROOT, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=inherited | variables,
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
