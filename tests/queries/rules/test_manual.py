"""The examples in docs/reference/rules.md hold, for the service and for the plain recount."""

import re
import tomllib
from urllib.parse import parse_qs

import pytest

from tests.oracle.comparison import check
from tests.oracle.config import Config
from tests.oracle.recount import Recount
from tests.support.paths import ROOT
from tests.support.records import ATTRIBUTES, Case, send

MANUAL = (ROOT / "docs/reference/rules.md").read_text()


def blocks(language, text=MANUAL):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


CONFIG = Config(blocks("toml")[0], blocks("csv")[0])
EXAMPLES = {
    f"{rule}.{number}": tomllib.loads(block)
    for rule, section in re.findall(r"^## (R\d+)\b(.*?)(?=^## |\Z)", MANUAL, re.DOTALL | re.MULTILINE)
    for number, block in enumerate(blocks("toml", section), 1)
}


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve(CONFIG.toml, CONFIG.files)
    send(service, [record for name in EXAMPLES for record in records(name)])
    return service


def records(name):
    case = Case(name)
    for span in EXAMPLES[name].get("spans", []):
        case.span(**span)
    for event in EXAMPLES[name].get("events", []):
        case.event(**{"evaluation": "check"} | event)
    for log in EXAMPLES[name].get("logs", []):
        record = case.log(**{"evaluation": "check"} | log)
        if log.get("on", "").endswith("/"):
            record.on = record.on._replace(span="")
    return case.records


def check_example(answerer, name):
    for question, figures in EXAMPLES[name]["expect"].items():
        route, _, query = question.partition("?")
        filters = {key: its if len(its) > 1 else its[0] for key, its in parse_qs(query).items()}
        check(answerer, route, {"service": name, **filters}, **figures)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_recount_gives_the_examples_figures(name):
    check_example(Recount(records(name), CONFIG), name)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_service_gives_the_examples_figures(service, name):
    check_example(service, name)


def test_every_rule_has_an_example_and_every_example_is_run():
    assert {name.split(".")[0] for name in EXAMPLES} == {f"R{number}" for number in range(1, 13)}
    assert len(EXAMPLES) == MANUAL.count("[expect]\n")


def test_the_vocabulary_gives_the_short_names_that_the_examples_use():
    assert dict(re.findall(r"^- `(\w+)`: `([\w.]+)`", MANUAL, re.MULTILINE)) == ATTRIBUTES
