"""The loop's answers, for a person to read."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from truecount import answers, loop
from truecount.cli.display.layout import Heading, Lines, fields, paragraph, table
from truecount.client import Answer
from truecount.words import UNKNOWN, between, counted, duration, known_money, moment, money, percent, points

_NO_CASE = "There is no promoted case to draft."
_ROLES = {
    "system": "System",
    "user": "User",
    "assistant": "Assistant",
    "tool_call": "Call of the tool",
    "tool_result": "The tool's result",
}


def candidates(answer: Answer[loop.Candidates]) -> Lines:
    data = answer.data
    if not data["rows"]:
        yield f"No candidate among {counted(data['decisions'], 'decision')}."
        return
    rows = (
        [
            str(row["rank"]),
            row["id"],
            _name(row),
            ", ".join(row["queues"]) + ("" if row["status"] == "open" else f" ({row['status']})"),
            f"{row['size']:,}",
            known_money(row["spend_usd"], row["unpriced"]),
            f"{row['score']:.3g}",
        ]
        for row in data["rows"]
    )
    yield from table(["#", "Id", "Cluster", "Queues", "Size", "Spend", "Score"], rows, text=[2, 3], figures=3)
    if data["next"]:
        yield f"There are more: add --cursor {data['next']}"


def candidate(answer: Answer[loop.Candidate]) -> Lines:
    row = answer.data
    trend = row["trend"]
    rates = f"{percent(trend['earlier_rate'])}, then {percent(trend['recent_rate'])}"
    factors: Mapping[str, Any] = row["factors"]
    shown = [
        f"{name.replace('_', ' ')} {value:.3g}{' (overridden)' * (name in row['overridden'])}"
        for name, value in factors.items()
    ]
    yield Heading(f"{row['id']}: {_name(row)}")
    yield from fields(
        [
            ("Status", f"{row['status']}, ranked {row['rank']}"),
            ("Queues", ", ".join(row["queues"])),
            ("Failed by", ", ".join(row["sources"])),
            (
                "Size",
                f"{counted(row['size'], 'decision')}, {percent(row['rate'])} of those that could be in it",
            ),
            ("Spend", known_money(row["spend_usd"], row["unpriced"])),
            ("Seen", f"{moment(row['first_seen'])} to {moment(row['last_seen'])}"),
            (
                "Trend",
                f"{trend['direction'] or UNKNOWN}: {rates}",
            ),
            ("Score", f"{row['score']:.3g} = {' x '.join(shown[:-1])} / {shown[-1]}"),
            ("Merged", ", ".join(row["merged"])),
            ("Cases", ", ".join(row["cases"])),
        ]
    )
    if row["tool_paths"]:
        yield ""
        paths = ([path["path"], f"{path['size']:,}"] for path in row["tool_paths"])
        yield from table([f"Tool paths ({row['path_count']:,})", "Size"], paths, text=[0], figures=1)
    yield ""
    examples = (
        [
            its["decision_id"],
            moment(its["time"]),
            its["model"] or "",
            its["reason"] or "",
            money(its["cost_usd"]),
        ]
        for its in row["examples"]
    )
    yield from table(["Example", "Time", "Model", "Reason", "Cost"], examples, text=[2, 3], figures=1)


def conversation(answer: Answer[answers.Conversation]) -> Lines:
    for turn in answer.data["messages"]:
        yield from _text(" ".join(filter(None, (_ROLES[turn["role"]], turn["tool"]))), turn["content"])
    if not answer.data["messages"]:
        yield "No prompt or answer was recorded in a known form." + " See --recorded." * bool(
            answer.data["recorded"]
        )


def recorded(answer: Answer[answers.Conversation]) -> Lines:
    for its in answer.data["recorded"]:
        yield from _text(f"{its['name']}, on {its['on']}", its["text"])
    if not answer.data["recorded"]:
        yield "No content was recorded."


def _text(heading: str, text: str) -> Lines:
    """The indent keeps a text from passing for a heading."""
    return [Heading(heading), *(f"  {line}" for line in text.splitlines())]


def drafts(answer: Answer[loop.Promotion]) -> Lines:
    rows = answer.data["rows"]
    return [line for row in rows for line in ["---", *row["text"].rstrip("\n").split("\n")]] or [_NO_CASE]


def saved(paths: Mapping[str, Path], new: Collection[str]) -> Lines:
    lines = [f"Saved {path}" if case in new else f"Left {path} as it is" for case, path in paths.items()]
    return lines or [_NO_CASE]


def promotion(answer: Answer[loop.Promotion], paths: Mapping[str, Path]) -> Lines:
    rows = answer.data["rows"]
    if answer.data["dry_run"]:
        yield from drafts(answer)
        return
    yield Heading(f"Promoted {answer.data['candidate']} to {counted(len(rows), 'case')}")
    for row in rows:
        about = counted(row["turns"], "turn") if row["runs"] else "cannot run yet"
        yield f"  {paths[row['case']]} ({about})"
    for heading, lines in (
        ("The trace lacked", [line for row in rows for line in row["lacked"]]),
        ("How to run it", [f"{its['mode']}: {its['why']}" for row in rows for its in row["modes"]]),
    ):
        yield from ["", Heading(heading)]
        yield from (wrapped for line in dict.fromkeys(lines) for wrapped in paragraph(line, "  "))


def review(answer: Answer[loop.Review]) -> Lines:
    yield f"Logged for {answer.data['candidate']}: {_done(answer.data)}."


def reviews(answer: Answer[loop.Reviews]) -> Lines:
    rows = [
        [moment(row["time"]), row["candidate"], _done(row), row["reviewer"] or "", row["note"] or ""]
        for row in answer.data["rows"]
    ]
    return (
        table(["Time", "Candidate", "Action", "Reviewer", "Note"], rows, text=[2, 4])
        if rows
        else ["No review yet."]
    )


def suite(answer: Answer[loop.SuiteHealth]) -> Lines:
    rows = answer.data["rows"]
    if not rows:
        yield "No case has run yet. `truecount run` registers its cases."
        return
    cells = (
        [
            row["case"],
            row["advice"],
            (row["last_caught"] or "never")[:10],
            row["last_review"] or "never",
            "yes" if row["compatible"] else "no",
            str(len(row["duplicates"])),
            percent(row["flakiness"]),
            money(row["cost_per_trial_usd"]),
        ]
        for row in rows
    )
    header = ["Case", "Advice", "Last caught", "Reviewed", "Fits", "Duplicates", "Flaky", "A trial"]
    yield from table(header, cells, text=[0], figures=3)
    if advised := [f"{row['case']}: {row['why']}" for row in rows if row["advice"] != "keep"]:
        yield from ["", *(wrapped for line in advised for wrapped in paragraph(line))]


def measures(answer: Answer[loop.Loop]) -> Lines:
    data = answer.data
    changes: Mapping[str, Any] = data["differences"]
    per_case = data["manual_steps_per_case"]
    to_candidate, to_case = duration(data["seconds_to_candidate"]), duration(data["seconds_to_case"])
    duplicates = f"{percent(data['duplicate_rate'])} of {counted(data['cases'], 'case')}"
    steps = f"{data['manual_steps']:,}" + ("" if per_case is None else f", {per_case:.2g} a promoted case")
    replays = f"{data['passed_in_replay']:,} passed their replay, {data['never_replayed']:,} had none"
    changed = ", ".join(f"{size:,} with {name} changed" for name, size in changes.items() if size)
    covered = f"{counted(data['failure_modes'], 'failure mode')} and {counted(data['slices'], 'slice')}"
    yield Heading("The loop")
    yield from fields(
        [
            ("From a first failure", f"{to_candidate} to a candidate, {to_case} to a case"),
            ("Duplicates", f"{duplicates}; {data['refused_duplicates']:,} refused"),
            ("Manual steps", steps),
            ("Failed in simulation", f"{data['interactive_failures']:,}: {replays}"),
            ("Results that changed", changed or "none"),
            ("Covered", f"{covered}, for {money(data['suite_cost_usd'])} a pass"),
            ("For a dollar", _per_dollar(data["failure_modes_per_usd"], data["slices_per_usd"])),
        ]
    )
    for row in data["rows"]:
        yield from ["", *fix(row)]


def fix(row: loop.Fix) -> Lines:
    def rate(side: loop.OnlineRate | None) -> str | None:
        return (
            side
            and f"{percent(side['rate'])}, {side['failures']:,} of {counted(side['decisions'], 'decision')}"
        )

    gain = (
        None
        if row["difference"] is None
        else points(row["difference"]) + between(row["difference_ci"], points)
    )
    yield Heading(f"{row['candidate']}, {row['status']}: {_name(row)}")
    yield from fields(
        [
            ("Online before", rate(row["before"])),
            ("Online after", rate(row["after"])),
            ("Free of it", gain),
            ("Verdict", f"{row['verdict']}. {row['why']}" if row["verdict"] else row["why"]),
        ]
    )


def _per_dollar(modes: float | None, slices: float | None) -> str:
    return UNKNOWN if modes is None or slices is None else f"{modes:,.1f} failure modes, {slices:,.1f} slices"


def _name(row: loop.Candidate | loop.Fix) -> str:
    return " / ".join(filter(None, (row["decision_type"], row["evaluation"], row["reason"])))


def _done(review: loop.Review) -> str:
    detail: Mapping[str, Any] = review["detail"]
    if "cases" in detail:
        return f"promote ({', '.join(case['id'] for case in detail['cases'])})"
    stated = ", ".join(f"{name} {value}" for name, value in detail.items())
    return review["action"] + (f" ({stated})" if stated else "")
