"""A part of the SDK whose libraries are absent says how to install them, and the other parts still work."""

import re
import subprocess
import sys

import pytest

from tests.support.service import ENVIRONMENT
from truecount.extras import needs

OPTIONAL = {"grpc", "httpx", "inspect_ai", "pandas", "rich", "typer", "yaml"}
CLI = {"httpx", "rich", "typer"}


def python(code, folder, installed=frozenset(), **variables):
    hide = f"import sys; sys.modules.update(dict.fromkeys({OPTIONAL - installed}))\n"
    command = [sys.executable, "-c", hide + code]
    return subprocess.run(command, cwd=folder, env=ENVIRONMENT | variables, capture_output=True, text=True)


def extras_in(text):
    return re.findall(r'pip install "truecount-sdk\[(\w+)]"', text)


@pytest.mark.parametrize(
    ("installed", "arguments", "extra"),
    [(set(), "headline", "cli"), (CLI, "run", "suite"), (CLI, "import inspect .", "inspect")],
)
def test_a_command_names_its_extra_in_one_line(tmp_path, installed, arguments, extra):
    # The service's commands are left out, since it always comes with these extras.
    code = f"""
import importlib.metadata
importlib.metadata.entry_points = lambda **_: ()
from truecount.cli import main
main({arguments.split()})
"""
    done = python(code, tmp_path, installed)
    assert (done.returncode, extras_in(done.stderr), done.stderr.count("\n")) == (1, [extra], 1), done.stderr


def test_recording_needs_no_extra_but_for_grpc(tmp_path):
    code = """
from truecount import *
with decision("triage") as d:
    assert d.check(checkers.json_schema({"type": "object"}), "{}")
try:
    from truecount import Client
except TruecountError as error:
    print(error.code, error)
"""
    done = python(code, tmp_path, OTEL_EXPORTER_OTLP_PROTOCOL="grpc")
    assert done.stdout.startswith("missing_dependency"), done.stderr
    assert (done.returncode, extras_in(done.stdout), extras_in(done.stderr)) == (0, ["cli"], ["grpc"])


def test_in_pytest_a_case_fails_and_other_tests_still_run(tmp_path):
    (tmp_path / "refund.case.yaml").touch()
    (tmp_path / "test_agent.py").write_text("def test_agent(): pass")
    code = "import pytest; pytest.main(['-p', 'truecount.pytest_plugin'])"
    report = python(code, tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").stdout
    assert ("1 failed, 1 passed" in report, set(extras_in(report))) == (True, {"suite"}), report


def test_a_fault_in_our_own_imports_is_not_blamed_on_an_extra():
    with pytest.raises(ModuleNotFoundError, match="absent"), needs("cli"):
        import truecount.absent  # noqa: F401
