"""Lists, findings and the results of actions, for a person to read."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from truecount import answers
from truecount.cli.display.layout import Heading, Lines, fields, paragraph, table
from truecount.client import Answer
from truecount.words import count, counted, known_money, moment, money


def decisions(answer: Answer[answers.Decisions]) -> Lines:
    """Two lines each, since an id, a time and a model alone fill a terminal's width."""
    if not answer.data["rows"]:
        yield Heading("No decisions")
    for row in answer.data["rows"]:
        yield Heading(f"{row['id']}  {moment(row['time'])}  cost {money(row['cost_usd'])}")
        verdicts = ", ".join(f"{source}: {verdict}" for source, verdict in stated_verdicts(row))
        about = [row["decision_type"], row["model"], verdicts or "no verdict"]
        yield from paragraph("  ".join(filter(None, about)), "  ")
    if cursor := answer.data["next"]:
        yield from ("", f"More: --all, or --cursor {cursor}")


def total(answer: Answer[answers.Total]) -> Lines:
    data = answer.data
    spend = known_money(data["spend_usd"], data["unpriced"])
    yield Heading(f"{counted(data['decisions'], 'decision')}, {spend} in all")
    if data["source"]:
        yield f"{count(data['correct'])} correct by {data['source']}"


def stated_verdicts(row: answers.DecisionRow) -> list[tuple[str, str]]:
    """Proofs first, and without `provable`, which only sums them up."""
    order = ("math", "reality", "human", "ai_judge", "unknown")
    return [(source, row["verdicts"][source]) for source in order if source in row["verdicts"]]


def quality(answer: Answer[answers.Quality]) -> Lines:
    found = {check: finding for check, finding in answer.data.items() if finding["count"]}
    for check, finding in found.items():
        yield Heading(f"{finding['severity'].upper()}  {check}: {finding['count']:,}")
        yield from paragraph(finding["meaning"], "  ")
        yield from (f"    - {example}" for example in finding["examples"])
        advice, *to_paste = finding["cure"].split("\n")
        yield from paragraph(f"Cure: {advice}", "  ")
        if to_paste:
            yield from ("", *to_paste)
        yield ""
    yield f"{len(answer.data) - len(found)} of {len(answer.data)} checks found nothing."


def queries(answer: Answer[answers.Queries]) -> Lines:
    return table(
        ["Query", "Version", "SHA-256", "Description"],
        (
            [row["name"], str(row["version"]), row["sha256"][:8], row["description"]]
            for row in answer.data["rows"]
        ),
        text=[3],
    )


def query(answer: Answer[answers.QueryText]) -> Lines:
    return answer.data["sql"].splitlines()


def imported(answer: Answer[answers.Imported]) -> Lines:
    data = answer.data
    rows = counted(data["accepted"], "row")
    yield Heading(f"Dry run: read {rows}, and stored nothing" if data["dry_run"] else f"Imported {rows}")
    yield f"  Matched a decision: {data['matched']:,}"
    yield f"  Unmatched: {data['unmatched']:,}"
    yield from (f"    - {example}" for example in data["unmatched_examples"])
    if data["outranked"]:
        yield f"  Outranked by other grades, so they do not stand: {data['outranked']:,}"
    if data["unscored"]:
        yield f"  Deciding nothing: {data['unscored']:,}"
    for word in data["words"]:
        yield f"  {word['word']}: {counted(word['rows'], 'row')}, {word['meaning'] or 'no known meaning'}"
    read = [f"{its['field']} from {its['column']!r}" for its in data["read_from"]]
    yield f"  Read {', '.join(read)}" + (f" in the sheet {data['sheet']!r}" if data["sheet"] else "")
    yield f"  Evaluation: {', '.join(data['evaluations']) or 'none'}"


def rebuild(answer: Answer[answers.Rebuild]) -> Lines:
    data = answer.data
    if data["running"]:
        yield f"Recounting: {count(data['rows_done'])} of {count(data['rows_total'])} rows done."
    else:
        yield "History is recounted."


def rows(answer: Answer[answers.Rows]) -> Lines:
    return table(answer.data["columns"], ([_exact(value) for value in row] for row in answer.data["rows"]))


def as_table(answer: Answer[Mapping[str, Any]]) -> Lines:
    return table(*answer.to_table())


def _exact(value: object) -> str:
    if isinstance(value, float):
        return f"{Decimal(repr(value)):f}"
    return (
        "NULL"
        if value is None
        else value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )


def verified(answer: Answer[answers.Verified]) -> Lines:
    data = answer.data
    recounted = f"{counted(data['decisions'], 'decision')} recounted from the raw rows"
    if data["sound"]:
        yield Heading(f"Sound: {recounted}, and none differs.")
        return
    yield Heading(
        f"{recounted}. Differing: {data['differing']:,}, and {counted(data['differing_rollups'], 'rollup')}."
    )
    for row in data["differences"]:
        yield "  ".join(filter(None, [row["what"], row["id"], row["response_id"], row["time"]]))
        yield f"    settled:   {row['settled'] or 'absent'}"
        yield f"    recounted: {row['recounted'] or 'absent'}"


def found_nothing(data: answers.Forgotten) -> bool:
    return not (data["traces"] or data["grades"] or data["other_spans"] or data["other_logs"])


def forgotten(answer: Answer[answers.Forgotten]) -> Lines:
    data = answer.data
    [(field, value)] = answer.query["parameters"].items()
    if found_nothing(data):
        yield Heading(f"Nothing has {field} {value}.")
        return
    yield Heading(f"{'This would erase' if data['dry_run'] else 'Erased'} {field} {value}")
    yield from fields(
        [
            ("Decisions", count(data["decisions"])),
            ("Calls", count(data["calls"])),
            ("Known spend", money(data["spend_usd"])),
            ("Grades", count(data["grades"])),
            ("Whole traces", count(data["traces"])),
            ("Spans of other traces", count(data["other_spans"])),
            ("Other log records", count(data["other_logs"])),
            ("Among the traces", next(iter(data["examples"]), None)),
        ]
    )
    if data["backups"]:
        hold = "may hold it" if data["dry_run"] else "still hold it"
        yield f"No erasure reaches a backup. These {hold}: {', '.join(data['backups'])}."


def backed_up(answer: Answer[answers.Backup]) -> Lines:
    yield f"Backed up {counted(answer.data['raw_rows'], 'raw row')} and their count as {answer.data['name']}."


def restored(answer: Answer[answers.Backup]) -> Lines:
    yield f"Added {counted(answer.data['raw_rows'], 'raw row')} from {answer.data['name']} to the store."
