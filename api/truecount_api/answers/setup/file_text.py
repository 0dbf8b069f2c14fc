"""Writes proposals as a commented config file. Only `[attributes]` ever has active lines."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from truecount.words import counted
from truecount_api.answers.setup.names import CUSTOMER, KEY, TYPE
from truecount_api.answers.setup.shapes import AttributeProposal, GraderProposal, UndecidedEvaluation

_WIDTH = 100
_USES = {
    KEY: "The key is what an outcome names, such as a ticket. A decision is all the calls beneath it.",
    CUSTOMER: "A label splits any figure, as in `truecount breakdown --by label.customer`.",
    TYPE: "The type says what kind of decision it is. Models are compared within a type.",
}


def config_text(
    traces: int,
    attributes: Sequence[AttributeProposal],
    evaluations: Sequence[UndecidedEvaluation],
    graders: Sequence[GraderProposal],
) -> str:
    sections = (
        _comment(
            f"Truecount's configuration, proposed by `truecount init` from {counted(traces, 'trace')}. The"
            " service takes up each change, and applies it to all history. To use a line that starts with #,"
            " remove that from it and from its [table] line."
        ),
        [
            *_comment("Your own prices, for models that `truecount doctor` finds unpriced."),
            '# prices = "prices.csv"',
        ],
        _attributes(attributes),
        _labels(evaluations),
        _sources([its for its in evaluations if its["without_source"]]),
        _thresholds([its for its in evaluations if its["scores"]]),
        *map(_grader, graders),
    )
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _attributes(proposals: Sequence[AttributeProposal]) -> Iterator[str]:
    yield from _comment(
        "Your own attributes, also inside JSON. What is mapped here can be seen by every reader, and does not"
        " expire."
    )
    yield "[attributes]"
    for use in dict.fromkeys((*_USES, *(its["use"] for its in proposals))):
        of_use = [its for its in proposals if its["use"] == use]
        name = "type" if use == TYPE else ".".join(map(_bare, use.split(".", 1)))
        yield ""
        yield from _comment(_USES.get(use, ""))
        if not of_use:
            yield from ("# No attribute looks like one.", f'# {name} = "your.attribute"')
        for its in of_use:
            if its["status"] == "read":
                yield f"# {_quoted(its['attribute'])} is read as one without any line: {_seen(its)}."
        if mapped := [its for its in of_use if its["status"] == "mapped"]:
            yield from (f"# {_quoted(its['attribute'])}: {_seen(its)}." for its in mapped)
            listed = _listed(its["attribute"] for its in mapped)
            yield f"{name} = {listed if len(mapped) == 1 else f'[{listed}]'}"
        for its in of_use:
            if its["status"] == "suggested":
                yield f"# Or{' instead' if mapped else ''} {_quoted(its['attribute'])}: {_seen(its)}."
                yield from (*_comment(its["note"] or ""), f"# {name} = {_quoted(its['attribute'])}")


def _seen(its: AttributeProposal) -> str:
    if not its["traces"]:
        return "in force until now"
    such_as = f", such as {_listed(its['examples'])}" if its["examples"] else ""
    return f"{counted(its['values'], 'value')} in {counted(its['traces'], 'trace')}{such_as}"


def _labels(evaluations: Sequence[UndecidedEvaluation]) -> Iterator[str]:
    yield from _comment("What your own words for an outcome mean, such as a CRM's Solved and Escalated.")
    for its in evaluations:
        if its["words"]:
            yield f"# Words of {_quoted(its['evaluation'])} with no meaning yet: {_listed(its['words'])}."
    yield from ("# [labels]", "# correct = []", "# incorrect = []")


def _sources(evaluations: Sequence[UndecidedEvaluation]) -> Iterator[str]:
    if evaluations:
        yield from _comment(
            'These grades do not say who graded, and only you can tell. Write "math" for a checker that'
            ' proves the answer, "reality" for what happened later, "ai_judge" for a model, or "human" for a'
            " person. Only the first two make a headline."
        )
        yield "# [sources]"
    for its in evaluations:
        yield f'# {_quoted(its["evaluation"])} = "?"  # {counted(its["without_source"], "grade")}'


def _thresholds(evaluations: Sequence[UndecidedEvaluation]) -> Iterator[str]:
    if evaluations:
        yield from _comment(
            "These scores decide nothing until you give the lowest that passes. Where less is better, write"
            " { at_most = N }."
        )
        yield "# [thresholds]"
    for its in evaluations:
        seen = f"{counted(its['scores'], 'score')}, from {its['lowest']:g} to {its['highest']:g}"
        yield f'# {_quoted(its["evaluation"])} = "?"  # {seen}'


def _grader(grader: GraderProposal) -> Iterator[str]:
    yield from _comment(f"{grader['summary']} {grader['why']}")
    yield from _comment(f"Try it with `truecount graders test {grader['file']}`.")
    yield "# [[grader]]"
    yield f"# evaluation = {_quoted(grader['evaluation'])}"
    yield f"# source = {_quoted(grader['source'])}"
    yield f"# sql = {_quoted(grader['file'])}"
    yield '# every = "5m"'


def _comment(text: str) -> list[str]:
    printable = "".join(its if its.isprintable() else " " for its in text)
    return textwrap.wrap(
        printable, _WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False
    )


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(map(_quoted, texts))


def _bare(key: str) -> str:
    return key if key.isascii() and key.replace("_", "").isalnum() else _quoted(key)


def _quoted(text: str) -> str:
    """A TOML string on one line, which is as safe in a comment."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(its if its.isprintable() else f"\\U{ord(its):08x}" for its in escaped) + '"'
