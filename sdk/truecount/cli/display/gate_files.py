"""A gate's result as Markdown and as JUnit XML, for a CI system to show."""

import re
from pathlib import Path
from xml.etree import ElementTree

from truecount.advice import Gate
from truecount.cli.display import advice as display
from truecount.cli.display.layout import Lines
from truecount.cli.output import receipt
from truecount.client import Answer
from truecount.errors import TruecountError
from truecount.words import inert

Result = Answer[Gate] | TruecountError


def write(name: str, result: Result, markdown: Path | None, junit: Path | None) -> None:
    if markdown:
        markdown.write_text("\n".join(_markdown(name, result)) + "\n", "utf-8")
    if junit:
        ElementTree.ElementTree(_junit(name, result)).write(junit, "utf-8", xml_declaration=True)


def _outcome(result: Result) -> tuple[str, str]:
    if isinstance(result, TruecountError):
        return "failed_to_run", str(result)
    return result.data["outcome"], result.data["reason"]


def _markdown(name: str, result: Result) -> Lines:
    outcome, reason = _outcome(result)
    yield from (
        f"## Truecount gate: {outcome.replace('_', ' ')}",
        "",
        f"For {_text(name)}. {_text(reason)}",
        "",
    )
    if isinstance(result, TruecountError):
        return
    if comparison := result.data["comparison"]:
        header, *rows = display.sides(comparison, result.query["parameters"])
        for row in (map(_text, header), ["---", "--:", "--:", "--:"], *(map(_text, row) for row in rows)):
            yield f"| {' | '.join(row)} |"
        yield ""
        facts = [*display.gated_on(result.data), *display.differences(comparison)]
        yield from (f"- **{label}**: {_text(value)}" for label, value in facts if value)
    yield from (f"- **Warning**: {_text(warning['message'])}" for warning in result.warnings)
    yield from ("", f"Receipt: {_text(receipt(result.query))}")


def _text(text: str) -> str:
    """Nothing in it is markup, a link, a formula or a mention, so long as it starts no line."""
    escaped = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", r"\\\g<0>", inert(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "@&#8203;")


def _junit(name: str, result: Result) -> ElementTree.Element:
    """Too little data is a failure and no skip, which CI systems would show as fine."""
    outcome, reason = _outcome(result)
    kind = {"pass": "", "failed_to_run": "error"}.get(outcome, "failure")
    counts = {"tests": "1", "failures": str(int(kind == "failure")), "errors": str(int(kind == "error"))}
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="truecount gate")
    case = ElementTree.SubElement(suite, "testcase", classname="truecount.gate", name=_xml(name))
    if kind:
        ElementTree.SubElement(case, kind, type=outcome, message=_xml(reason))
    if isinstance(result, Answer):
        lines = [
            *display.gate(result),
            *(warning["message"] for warning in result.warnings),
            receipt(result.query),
        ]
        ElementTree.SubElement(case, "system-out").text = "\n".join(map(_xml, lines))
    return suites


def _xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", inert(text))
