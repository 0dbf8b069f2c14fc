"""The product works with every dependency at the lowest version that it claims to take."""

import re
import tomllib

import pytest

# Between them these use each dependency.
TESTS = [
    "tests/api/advice/test_mcp.py",
    "tests/analysis",
    "tests/api/answers/test_audits.py",
    "tests/api/answers/test_outcomes.py",
    "tests/api/test_serving.py",
    "tests/ingest/test_grpc.py",
    "tests/sdk/recording/test_export.py",
    "tests/system/stack/test_provision.py",
    "tests/sdk/suite/test_cases.py",
    "tests/system/test_docs.py",
]


def test_every_dependency_has_a_lower_bound(dependencies):
    assert [dependency for dependency in dependencies if ">=" not in dependency] == []


def test_the_service_asks_for_the_sdk_of_its_own_version(root):
    service, sdk = (tomllib.loads((folder / "pyproject.toml").read_text()) for folder in (root, root / "sdk"))
    asked = re.findall(r"truecount-sdk\[.+?]==([^']+)", str(service))
    assert {*asked, service["project"]["version"]} == {sdk["project"]["version"]}


@pytest.mark.heavy
def test_the_lowest_bounds_work_together(environment, root, dependencies):
    lowest = [re.sub(r">=([^,]+).*", r"==\1", dependency) for dependency in dependencies]
    environment.install(root, *lowest, "pytest", "openapi-spec-validator", "statsmodels")
    assert "by math: $0.003262" in environment.output("truecount", "demo")
    assert " passed" in environment.output("pytest", "-q", "--disable-warnings", *TESTS, cwd=root)
