"""Makes a test of each `*.case.yaml` file. Every pytest session loads this, so the rest is imported late."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from truecount.errors import TruecountError
from truecount.extras import MissingExtraError

if TYPE_CHECKING:
    from truecount.suite.cases.case_files import Case

_OPTIONS: dict[str, tuple[type, str]] = {
    "layer": (str, "contract, regression or interactive. Default: regression with an agent, else contract."),
    "agent": (str, "module:function, or the URL of a chat endpoint."),
    "suite": (str, "module:name of the Suite."),
    "model": (str, "The model to ask a chat endpoint for."),
    "sandbox": (str, "The URL of a sandbox."),
    "trials": (int, "Trials of each case. All must pass."),
    "seed": (int, "The run's seed."),
    "timeout": (float, "Seconds for a trial."),
    "budget": (float, "The most to spend, in dollars."),
    "run": (str, "The run's name."),
    "url": (str, "The service to send the results to. Default: TRUECOUNT_URL, else none."),
}
_RUN = pytest.StashKey[dict[str, Any] | TruecountError]()


def pytest_addoption(parser: pytest.Parser) -> None:
    for name, (kind, help) in _OPTIONS.items():
        parser.getgroup("truecount").addoption(f"--truecount-{name}", type=kind, help=help)
        parser.addini(f"truecount_{name}", help)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "CaseFile | None":
    is_case = file_path.name.endswith((".case.yaml", ".case.yml"))
    return CaseFile.from_parent(parent, path=file_path) if is_case else None


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            from truecount.suite.cases import case_files
        except MissingExtraError as error:
            yield UnreadCase.from_parent(self, name=self.path.name, reason=str(error))
            return
        try:
            case = case_files.read(self.path)
        except TruecountError as error:
            raise self.CollectError(str(error)) from None
        yield CaseItem.from_parent(self, name=case.id, case=case)


class UnreadCase(pytest.Item):
    """It fails, since a skip would let a gate pass, and an error in collecting would stop every test."""

    def __init__(self, *, reason: str, **node: Any) -> None:
        super().__init__(**node)
        self.reason = reason

    def runtest(self) -> None:
        pytest.fail(self.reason, pytrace=False)


class CaseItem(pytest.Item):
    def __init__(self, *, case: "Case", **node: Any) -> None:
        super().__init__(**node)
        self.case = case

    def runtest(self) -> None:
        # The first plays them all as one run, within one budget.
        if _RUN not in self.config.stash:
            try:
                self.config.stash[_RUN] = _play(self.session)
            except TruecountError as error:
                self.config.stash[_RUN] = error
        if isinstance(run := self.config.stash[_RUN], TruecountError):
            pytest.fail(str(run), pytrace=False)
        if reason := run["skipped"].get(self.case.id):
            pytest.skip(reason)
        trials = [trial for trial in run["trials"] if trial["case"] == self.case.id]
        lines = [
            f"trial {trial['trial']}: {kind}: {detail}"
            for trial in trials
            for kind, detail in trial["faults"]
        ]
        if len(trials) * len(run["cases"]) < run["summary"]["planned"]:
            lines.append(f"The run stopped early: {run['stopped']}. {run['refusal'] or ''}".strip())
        if lines:
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"case {self.name}"


def _play(session: pytest.Session) -> dict[str, Any]:
    from truecount.arguments import invalid
    from truecount.client.connection import Connection
    from truecount.suite import runs
    from truecount.suite.cases import case_files
    from truecount.suite.settings import Limits, Setup

    config, given = session.config, {}
    for name, (kind, _) in _OPTIONS.items():
        value = config.getoption(f"truecount_{name}")
        if (value := config.getini(f"truecount_{name}") if value is None else value) != "":
            given[name] = kind(value)
    url, budget = given.pop("url", os.environ.get("TRUECOUNT_URL")), given.pop("budget", None)
    layer = given.setdefault("layer", "regression" if "agent" in given else "contract")
    name = given.pop("run", None) or runs.new_name(layer)
    if layer == "contract":
        given = {"suite": given.get("suite")}  # an ini file names the agent for the other layers
    elif hasattr(config, "workerinput"):
        raise invalid("Each xdist worker would pay for every case. Run the cases without -n.")
    if layer != "interactive":
        given.pop("sandbox", None)
    chosen = case_files.load(item.path for item in session.items if isinstance(item, CaseItem))
    finished = runs.Run(name, chosen, Setup(**given)).play(
        config.rootpath / runs.FOLDER, Limits(budget=budget)
    )
    if url:
        with closing(Connection(url, None)) as connection:
            finished.send(connection)
    return finished.artifact
