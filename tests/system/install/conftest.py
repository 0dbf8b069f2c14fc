import itertools
import subprocess
import sys
import tomllib

import pytest

from tests.support.paths import ROOT
from tests.support.service import ENVIRONMENT


class Environment:
    """A new virtual environment, whose programs run outside the checkout."""

    def __init__(self, folder):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)

    def run(self, program, *arguments, cwd=None):
        command = [self.folder / "venv/bin" / program, *arguments]
        return subprocess.run(
            command, cwd=cwd or self.folder, env=ENVIRONMENT, capture_output=True, text=True
        )

    def output(self, program, *arguments, **options):
        result = self.run(program, *arguments, **options)
        assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-4000:]
        return result.stdout

    def install(self, *arguments):
        self.output("pip", "install", "--no-compile", *arguments)


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def dependencies(root):
    """All that the service needs from others, itself or through the SDK."""
    service, sdk = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"] for folder in (root, root / "sdk")
    )
    extras = [needed for name, needed in sdk["optional-dependencies"].items() if name != "inspect"]
    stated = itertools.chain(service["dependencies"], sdk["dependencies"], *extras)
    return [dependency for dependency in stated if not dependency.startswith("truecount-sdk")]
