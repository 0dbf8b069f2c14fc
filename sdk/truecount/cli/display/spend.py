"""Spend and the agents' runs, for a person to read."""

from collections.abc import Mapping
from typing import Any

from truecount import answers, words
from truecount.cli.display.layout import Heading, Lines, fields, is_wide, paragraph, table
from truecount.client import Answer
from truecount.words import count, counted, known_money, moment, money, percent

_PERIODS = ("hour", "day", "week", "month")


def spend(answer: Answer[answers.Spend]) -> Lines:
    data = answer.data
    source = words.source(answer.query["parameters"]["source"] or "any source")
    unpriced, lacking = data["unpriced_calls"], data.get("unpriced_in")
    # Without a split, it is not known which part lacks the unpriced calls.
    unknown = bool(unpriced) and not data["spend_usd"]

    def part(usd: float, name: str) -> str:
        return known_money(usd, dict[str, Any](lacking)[name]) if lacking else money(None if unknown else usd)

    yield Heading(f"Spend: {known_money(data['spend_usd'], unpriced)}")
    figures = [
        (f"Graded by {source}", part(data["graded_usd"], "graded")),
        ("Ungraded", part(data["ungraded_usd"], "ungraded")),
        ("Graders' own", part(data["grader_usd"], "grader")),
        ("Calls", count(data["calls"])),
        ("Calls of unknown cost", count(unpriced)),
        ("Failed calls", count(data["failed_calls"])),
        ("Stated input tokens", count(data["input_tokens"])),
        ("Stated output tokens", count(data["output_tokens"])),
    ]
    if "by" not in data:
        yield from fields(figures)
        return
    hits = f"{data['cache_hits']:,} ({percent(data['cache_hit_rate'])})"
    figures += [
        ("Input from prompt caches", percent(data["cached_input_share"])),
        ("Response cache hits", hits),
        ("On runs that crashed", part(data["crashed_usd"], "crashed")),
        ("On runs that looped", part(data["looped_usd"], "looped")),
    ]
    yield from (*fields(figures), "", *_split(data))


def _split(data: answers.Spend) -> Lines:
    by = data["by"]
    named: list[tuple[list[str], Mapping[str, Any]]] = [
        ([row[key] or "(none)" for key in by], row) for row in data["rows"]
    ]
    if rest := data["rest"]:
        named.append((["(the rest)", *[""] * len(by[1:])], rest))
    more = ["Input tokens", "Output tokens"] if is_wide() else []

    def figures(row: Mapping[str, Any]) -> list[str]:
        is_known = row["spend_usd"] or not row["unpriced_calls"]
        return [
            known_money(row["spend_usd"], row["unpriced_calls"]),
            percent(row["spend_usd"] / data["spend_usd"]) if is_known and data["spend_usd"] else "",
            count(row["calls"]),
            *[count(row["input_tokens"]), count(row["output_tokens"])][: len(more)],
            percent(row["cached_input_share"]) if row["input_tokens"] else "",
        ]

    return table(
        [*by, "Spend", "Share", "Calls", *more, "Cached"],
        ([*keys, *figures(row)] for keys, row in named),
        text=[index for index, key in enumerate(by) if key not in _PERIODS],
        figures=4 + len(more),
    )


def runs(answer: Answer[answers.Runs]) -> Lines:
    """A few lines each, since an id, a time and a cost alone fill a terminal's width."""
    data = answer.data
    yield Heading(
        f"{counted(data['runs'], 'run')}, {known_money(data['spend_usd'], data['unpriced_calls'])} in all"
    )
    if outside := data["outside_runs_usd"]:
        yield from paragraph(f"Of that, {money(outside)} is no one run's, such as what graders cost.")
    for row in data["rows"]:
        is_whole = row["cost_usd"] in (None, row["spend_usd"])
        cost = known_money(row["spend_usd"], row["cost_usd"] is None)
        yield ""
        yield Heading(
            f"{row['id']}  {moment(row['time'])}  {cost}{'' if is_whole else ' of ' + money(row['cost_usd'])}"
        )
        about = [row["service"], row["agent"], row["key"] or row["conversation"], row["model"]]
        yield from paragraph(
            "  ".join(filter(None, [*about, counted(row["calls"], "call"), _ending(row)])), "  "
        )
        yield from paragraph(row["tool_path"] or "", "  ")
    if cursor := data["next"]:
        yield from ("", f"More: --all, or --cursor {cursor}")


def run(answer: Answer[answers.RunDetail]) -> Lines:
    data = answer.data
    yield Heading(f"Run {data['id']}: {known_money(data['spend_usd'], data['cost_usd'] is None)}")
    yield from fields(
        [
            ("Time", moment(data["time"])),
            ("Service", data["service"]),
            ("Agent", data["agent"]),
            ("Key", data["key"]),
            ("Conversation", data["conversation"]),
            *(("Label", f"{key}={value}") for key, value in data["labels"].items()),
            ("Suite's run", data["run"]),
            ("Case", data["case"]),
            ("Trace", data["trace_id"]),
            ("Tools", data["tool_path"]),
            ("Trouble", _ending(data)),
            ("Graded by", ", ".join(data["graded_by"]) or "nothing"),
            *(("Decision", id) for id in data["decisions"]),
        ]
    )
    yield ""
    yield from table(
        ["For", "Agent", "Tool", "Input", "Output", "Cost"],
        (
            [
                _paid_for(charge),
                charge["agent"] or "",
                charge["tool"] or "",
                *(
                    count(tokens) if charge["time"] else ""
                    for tokens in (charge["input_tokens"], charge["output_tokens"])
                ),
                money(charge["cost_usd"]),
            ]
            for charge in data["charges"]
        ),
        text=[0, 1, 2],
        figures=3,
    )


def _paid_for(charge: answers.Charge) -> str:
    origin = charge["cost_origin"]
    if not charge["time"]:
        return "stated above its calls" if origin.startswith("stated") else f"{charge['kind']} cost"
    note = f" ({origin.replace('_', ' ')})" if origin in ("failed", "cache_hit") else ""
    return (charge["model"] or "a call") + note


def _ending(row: answers.RunRow | answers.RunDetail) -> str:
    return " and ".join(["looped"] * row["looped"] + ["crashed"] * row["crashed"])
