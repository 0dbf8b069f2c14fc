"""A statement's sentences."""

from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from truecount import answers, books
from truecount.words import cost_interval, counted, duration, known_money, money, percent

_WHO = {
    "math": "a checker that computed the answer (math)",
    "reality": "the real outcome (reality)",
    "provable": "a checker or the real outcome (math or reality)",
}
_NO_END_YEAR = 2100  # the service ends an open period in this year
ABOUT_BREAKDOWNS = (
    "These are the figures as reported. All spend adds ungraded work and graders to the graded decisions'"
    " spend, so it is the amount to charge back."
)


def local(rfc3339: str, tz: str) -> datetime:
    return datetime.fromisoformat(rfc3339).astimezone(ZoneInfo(tz))


def when(rfc3339: str, tz: str) -> str:
    moment = local(rfc3339, tz)
    return f"{_day(moment)}, {moment:%H:%M} {moment.tzname()}"


def period(statement: books.StatementSummary) -> str:
    """Whole days are named by the first and the last, since a reader takes an end date to be included."""
    tz = statement["tz"]
    start, end = local(statement["start"], tz), local(statement["end"], tz)
    has_start, has_end = start.timestamp() > 0, end.year < _NO_END_YEAR
    if not (has_start and has_end):
        since = f"From {when(statement['start'], tz)}" if has_start else "All time"
        return f"{since} until {when(statement['end'], tz)}" if has_end else since
    if start.time() != time() or end.time() != time():
        return f"{when(statement['start'], tz)} until {when(statement['end'], tz)}"
    days = dict.fromkeys([_day(start), _day(end - timedelta(days=1))])
    return f"{' to '.join(days)} ({tz})"


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def selection(statement: books.StatementSummary) -> str:
    """Its filters, but for those that other sentences give."""
    return "; ".join(
        f"{name} = {' or '.join(value or '(unstated)' for value in values)}"
        for name, values in statement["filters"].items()
        if name not in ("from", "to", "tz", "source")
    )


def who(headline: answers.Headline) -> str:
    """Who says that a decision was correct."""
    return _WHO[headline["source"]]


def why_no_figure(headline: answers.Headline) -> str | None:
    if headline["cost_per_correct_usd"] is not None:
        return None
    if not headline["decisions"]:
        return f"No decision was graded by {who(headline)}."
    if not headline["correct"]:
        return f"Of {counted(headline['decisions'], 'decision')}, none was correct."
    return "None of the correct decisions has a known cost."


def facts(headline: answers.Headline) -> list[tuple[str, str]]:
    """What stands beside a cost per correct decision."""
    if not headline["decisions"]:
        return []
    rate, interval = percent(headline["correct_rate"]), headline["cost_per_correct_ci"]
    unpriced, coverage = headline["unpriced"], headline["coverage"]
    crashes = f"{counted(headline['crashed'], 'run')}, {money(headline['crashed_usd'])}"
    found = {
        "95% interval": interval and cost_interval(interval),
        "Correct": f"{headline['correct']:,} of {counted(headline['decisions'], 'decision')} ({rate})",
        "Spend": f"{known_money(headline['spend_usd'], unpriced)}, wrong answers included",
        "Unpriced": unpriced and f"{counted(unpriced, 'decision')}, left out of the cost per correct",
        "Crashed": headline["crashed"] and f"{crashes}, in none of the above",
        "Coverage": coverage is not None and f"{percent(coverage)} of the agents' priced spend",
    }
    return [(name, text) for name, text in found.items() if isinstance(text, str)]


def outlook(statement: books.Statement) -> str | None:
    """Why it is provisional, and how far its figure could move."""
    return statement["outlook"] and " ".join(_outlook(statement["outlook"], statement["tz"]))


def _outlook(outlook: books.Outlook, tz: str) -> Iterator[str]:
    yield {
        "period_open": "It was closed before its period had ended, so more work may be added.",
        "outcomes_due": "Outcomes were still due when it was closed.",
        "delay_unknown": "Outcomes may still have been due: too few had come to tell how late they are.",
    }[outlook["reason"]]
    if outlook["usual_delay_seconds"] and outlook["due_until"]:
        delay, until = _delay(outlook["usual_delay_seconds"]), when(outlook["due_until"], tz)
        yield f"Outcomes usually come within {delay}, so they were due until {until}."
    if runs := outlook["ungraded_runs"]:
        yield f"{counted(runs, 'run')}, costing {money(outlook['ungraded_usd'])}, had no outcome yet."
    if verdicts := outlook["may_be_overturned"]:
        yield f"{counted(verdicts, 'verdict')} could still be overturned."
    low, high = outlook["low_usd"], outlook["high_usd"]
    if low is not None and (runs or verdicts):
        worst = "with no upper limit" if high is None else f"or as high as {money(high)}"
        yield f"The figure could yet be as low as {money(low)}, {worst}."


def _delay(seconds: int) -> str:
    days = seconds / 86_400
    return f"{days:.3g} days" if days >= 2 else duration(seconds)


def moved(statement: books.Statement) -> list[books.CauseRow]:
    """The causes that have changed any figure."""
    return [
        its
        for its in statement["causes"]
        if its["decisions"] or its["correct"] or its["spend_usd"] or its["unpriced"] or its["change_usd"]
    ]


def worth_adding(
    warnings: Sequence[answers.CodedWarning], said: Sequence[answers.CodedWarning] = ()
) -> list[str]:
    """The messages of those that neither `said` nor a statement's own sentences have given."""
    return [
        its["message"]
        for its in warnings
        if its not in said and its["code"] not in ("provisional", "nothing_correct")
    ]


def change(statement: books.Statement) -> str:
    """The bridge, in one sentence."""
    if not moved(statement):
        return "No figure has changed since closing."
    then, now = statement["then"]["cost_per_correct_usd"], statement["now"]["cost_per_correct_usd"]
    if now is None:
        return f"Today there is no cost per correct decision. {why_no_figure(statement['now'])}"
    today = f"Today a correct decision in this period costs {money(now)}"
    if not then:
        return f"{today}."
    if money(now) == money(then):
        return f"{today}, as was reported."
    return f"{today}, {percent(abs(now / then - 1))} {'more' if now > then else 'less'} than was reported."


def bill(statement: books.Statement) -> str:
    if not (share := statement["bill"]):
        return "No imported bill covers this period, so these dollars are not checked against one."
    billed = f"the {money(share['billed_usd'])} billed by {', '.join(share['providers'])}"
    part = "" if share["share"] is None else f", or {percent(share['share'])},"
    return (
        f"Today its calls account for {money(share['counted_usd'])}{part} of {billed}"
        f" for {counted(share['billed_days'], 'day')} of the period."
    )
