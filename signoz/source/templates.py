"""The SQL files beside this one, each with the macros of `sql/macros.sql` at hand."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from truecount_api.answers.quality import CHECKS
from truecount_queries import templates

FILTERS = ("service", "deployment", "model", "decision_type")
# SigNoz's own ALL is the list of options as the page loaded, which would leave out a model that came since.
EVERYTHING = "(all)"
UNSTATED = "(not stated)"

_environment = Environment(
    loader=FileSystemLoader([Path(__file__).parent / "sql", templates.FOLDER]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals.update(filters=FILTERS, everything=EVERYTHING, unstated=UNSTATED, checks=CHECKS)
_macros = vars(_environment.get_template("macros.sql").module)


def sql(name: str, **arguments: str) -> str:
    text = _environment.get_template(f"{name}.sql").render(_macros | arguments)
    return "\n".join(line for line in text.splitlines() if line.strip())
