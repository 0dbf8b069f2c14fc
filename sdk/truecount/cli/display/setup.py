"""Proposals for the config file, and its state, for a person to read."""

from pathlib import Path

from truecount import answers
from truecount.cli.display.layout import Heading, Lines, fields, paragraph, table
from truecount.client import Answer
from truecount.words import counted

_STATUSES = {"mapped": "mapped", "read": "read already", "suggested": "left as a comment"}
_STATES = {
    "none": "There is no config file yet",
    "in_force": "The config file is in force",
    "pending": "The config file has just changed",
    "faulty": "The config file cannot be used, so the last good one is in force",
}


def written(answer: Answer[answers.Proposals], file: Path, is_in_force: bool) -> Lines:
    data = answer.data
    yield Heading(f"Wrote {file}, from {counted(data['sampled_traces'], 'trace')}")
    if is_in_force:
        yield "The service has taken it up."
    yield from proposed(answer)
    yield ""
    if any(its["use"] == "key" and its["status"] != "suggested" for its in data["attributes"]):
        scope = f" --scope {data['scope']}" if data["scope"] else ""
        yield "Next, import your outcomes, and say what their words mean:"
        yield f"  truecount import grades FILE --source reality{scope} --correct WORD --incorrect WORD"
    else:
        yield from paragraph(
            f"No attribute is sure to be a ticket. Name one as the key in {file}, or import outcomes that"
            " name traces."
        )


def proposed(answer: Answer[answers.Proposals]) -> Lines:
    data = answer.data
    if data["attributes"]:
        yield ""
        yield from table(
            ["Use", "Attribute", "Examples", "Status"],
            (
                [its["use"], its["attribute"], ", ".join(its["examples"]), _STATUSES[its["status"]]]
                for its in data["attributes"]
            ),
            text=[1, 2],
        )
    evaluations = data["evaluations"]
    to_do = {
        "Need a source": [its["evaluation"] for its in evaluations if its["without_source"]],
        "Need a threshold": [its["evaluation"] for its in evaluations if its["scores"]],
        "Need a meaning": sorted({word for its in evaluations for word in its["words"]}),
        "Graders to try": [its["file"] for its in data["graders"]],
    }
    if any(to_do.values()):
        yield ""
        yield from fields(((title, ", ".join(names)) for title, names in to_do.items()), indent="")


def config(answer: Answer[answers.ConfigStatus]) -> Lines:
    yield Heading(_STATES[answer.data["state"]])
    yield from fields([("File", answer.data["file"]), ("Fault", answer.data["fault"])])
