"""One decision explained: its calls, where its cost came from, and which grades stand."""

from truecount import answers, words
from truecount.cli.display.layout import Heading, Lines, fields, paragraph
from truecount.cli.display.reports import stated_verdicts
from truecount.client import Answer, filters
from truecount.words import count, moment, money

_ORIGINS = {
    "stated_on_call": "stated on the call",
    "stated_on_grade": "stated on a grade",
    "stated_on_span": "stated on the graded span",
    "sum_of_calls": "the sum of its calls and other costs",
    "cache_hit": "since a cache served it",
    "failed": "since the call failed",
    "instrumentation": "reported by the instrumentation",
    "user_price": "from its tokens and your price file",
    "bundled_price": "from its tokens and the bundled prices",
    "unknown": "for want of a stated cost, or of tokens and a price",
}
# A decision is described by those of its fields that are also filters.
_DESCRIPTIVE = [
    name
    for name in filters.Quality.__annotations__
    if name in answers.DecisionRow.__annotations__ and name != "labels"
]


def explained(answer: Answer[answers.DecisionDetail]) -> Lines:
    data = answer.data
    yield Heading(f"Decision {data['id']}")
    yield from fields(
        [
            *((f"By {words.source(source)}", verdict) for source, verdict in stated_verdicts(data)),
            ("Cost", _cost(data["cost_usd"], data["cost_origin"])),
            ("Time", moment(data["time"])),
            *((name.replace("_", " ").capitalize(), str(data.get(name) or "")) for name in _DESCRIPTIVE),
            *(("Label", f"{key}={value}") for key, value in data["labels"].items()),
            ("A step for", ", ".join(data["step_for"])),
        ]
    )
    for number, call in enumerate(data["calls"], 1):
        yield ""
        yield Heading(f"Call {number:,} of {len(data['calls']):,}{', failed' if call['failed'] else ''}")
        yield from _call(call)
        for sentence in filter(None, [call["note"], *map(_related, call["related"])]):
            yield from paragraph(sentence, "  ")
    if data["costs"]:
        yield from ("", Heading("Other costs"))
        yield from fields(
            [
                (cost["kind"].capitalize(), ", ".join(filter(None, (money(cost["cost_usd"]), cost["name"]))))
                for cost in data["costs"]
            ]
        )
    for grade in sorted(data["grades"], key=lambda grade: not grade["standing"]):
        yield ""
        yield Heading(f"Grade by {words.source(grade['source'])}, {grade['evaluation']}: {grade['outcome']}")
        yield from paragraph(f"{'Stands' if grade['standing'] else 'Does not stand'}. {grade['why']}", "  ")
        yield from _grade(grade)


def _call(call: answers.CallDetail) -> Lines:
    return fields(
        [
            ("Model", call["model"] or words.UNKNOWN),
            ("Tokens", f"{count(call['input_tokens'])} in, {count(call['output_tokens'])} out"),
            *((f"  {its['part'].replace('_', ' ')}", _part(its)) for its in call["usage"]),
            ("Cost", _cost(call["cost_usd"], call["cost_origin"])),
            ("Priced as", call["priced_as"]),
            ("Tier", call["tier"]),
            ("Time", moment(call["time"])),
            ("Response id", call["response_id"]),
            ("Trace", call["trace_id"]),
            ("Span", call["span_id"]),
        ]
    )


def _part(part: answers.UsagePart) -> str:
    if part["rate_usd"] is None:
        return count(part["count"])
    return f"{count(part['count'])} at ${part['rate_usd']:g} per {part['per']:,}: {money(part['cost_usd'])}"


def _related(span: answers.RelatedSpan) -> str:
    return f"{'Joined' if span['joined'] else 'Kept apart'}: span {span['span_id']}. {span['why']}"


def _grade(grade: answers.GradeDetail) -> Lines:
    revision = grade["grader_revision"] and f"revision {grade['grader_revision']}"
    return fields(
        [
            ("Label", grade["label"]),
            ("Value", grade["value"]),
            ("Error", grade["error"]),
            ("Reason", grade["reason"]),
            ("Explanation", grade["explanation"]),
            ("Grader", ", ".join(filter(None, (grade["grader"], revision)))),
            ("Grader's cost", None if grade["grader_cost_usd"] is None else money(grade["grader_cost_usd"])),
            ("Source was", None if grade["source_basis"] == "stated" else grade["source_basis"]),
            ("Sent", f"{moment(grade['time'])}, by {grade['carrier']}"),
        ]
    )


def _cost(usd: float | None, origin: str) -> str:
    return f"{money(usd)}, {_ORIGINS.get(origin, origin)}"
