"""The Compose file, as far as it can be checked without starting a container."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import typer
import yaml

from tests.support.paths import ROOT
from truecount.cli.app import application

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
ONE_SHOT = {"functions", "migrator", "provision", "toy-run"}


def test_ports_are_published_on_loopback_and_clickhouses_not_at_all():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert published.keys() == {"signoz", "collector", "truecount"}
    assert all(port.startswith("127.0.0.1:") for ports in published.values() for port in ports)


def test_every_image_is_pinned():
    images = [service["image"] for service in SERVICES.values() if "build" not in service]
    images += re.findall(r"^FROM (\S+)", (ROOT / "Dockerfile").read_text(), re.M)
    assert [image for image in images if not re.search(r":v?\d+\.\d+\.\d+", image)] == []


def test_each_service_waits_until_those_it_needs_are_ready():
    for name, service in SERVICES.items():
        assert ("healthcheck" in service) == (name not in ONE_SHOT)
        for needed, wait in service.get("depends_on", {}).items():
            ready = "service_completed_successfully" if needed in ONE_SHOT else "service_healthy"
            assert wait["condition"] == ready


def test_mounted_files_exist():
    """Docker would make an empty folder in place of a missing one."""
    mounts = [volume.split(":")[0] for service in SERVICES.values() for volume in service.get("volumes", [])]
    assert [path for path in mounts if path.startswith(".") and not (ROOT / path).exists()] == []


def test_keeper_makes_its_own_data_folder_inside_the_volume():
    """As root it refuses a folder of another user's, which the image makes the volume's top."""
    [volume] = [volume for volume in SERVICES["keeper"]["volumes"] if volume.startswith("keeper:")]
    server = yaml.safe_load((ROOT / "signoz/keeper.yaml").read_text())["keeper_server"]
    for path in ("log_storage_path", "snapshot_storage_path"):
        assert Path(volume.split(":")[1]) in Path(server[path]).parent.parents


def test_our_commands_read_every_variable_that_they_are_given():
    commands = typer.main.get_command(application()).commands
    readers = {"truecount": commands["serve"], "provision": commands["signoz"].commands["provision"]}
    for name, command in readers.items():
        assert SERVICES[name]["environment"].keys() <= {parameter.envvar for parameter in command.params}


def test_the_collector_is_given_every_variable_that_it_reads():
    read = set(re.findall(r"\$\{env:(\w+)", (ROOT / "signoz/collector.yaml").read_text()))
    assert read == {"TRUECOUNT_WRITE_TOKEN"}
    for name in read:
        assert SERVICES["collector"]["environment"][name] == SERVICES["truecount"]["environment"][name]


def test_every_variable_is_documented():
    variables = re.findall(r"\$\{(\w+)", (ROOT / "docker-compose.yml").read_text())
    assert [
        name for name in variables if f"`{name}`" not in (ROOT / "docs/guides/stack.md").read_text()
    ] == []


@pytest.mark.heavy
@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")
def test_compose_accepts_it_with_no_variable_set():
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    result = subprocess.run(
        command, cwd=ROOT, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    services = json.loads(result.stdout)["services"]
    password = services["signoz"]["environment"]["SIGNOZ_USER_ROOT_PASSWORD"]
    assert services["provision"]["environment"]["TRUECOUNT_SIGNOZ_PASSWORD"] == password
    # SigNoz does not start with a weaker one.
    assert all(re.search(needed, password) for needed in (".{12}", "[A-Z]", "[a-z]", "[0-9]", "[!@#%_.-]"))
