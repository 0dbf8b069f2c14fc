"""The commands of the loop: the candidate queue, its review, and the suite's health."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from truecount import answers
from truecount import loop as shapes
from truecount.arguments import invalid
from truecount.cli.display import loop as display
from truecount.cli.options import asks
from truecount.cli.output import Format, print_csv, progress_bar, show, warn
from truecount.client import Client
from truecount.client import filters as takes
from truecount.client.tables import of_records
from truecount.errors import TruecountError

Id = Annotated[str, typer.Argument(metavar="ID", help="A candidate's id.")]
Folder = Annotated[Path, typer.Option(metavar="FOLDER", file_okay=False, help="Of your cases.")]
_OF_A_REVIEW = "reviewer note wait"


@asks(takes.Candidates)
def candidates(
    client: Client,
    format: Format,
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Show this one in full.")] = None,
    **filters: Any,
) -> None:
    if id is None:
        show(client.candidates(**filters), format, display.candidates)
    else:
        show(client.candidate(id, **filters), format, display.candidate)


@asks(takes.Promote)
def promote(
    client: Client,
    format: Format,
    id: Id,
    into: Folder = Path("cases"),
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the drafts, and store nothing.")] = False,
    **options: Any,
) -> None:
    """Draft case files from a candidate, unless the suite has them."""
    with progress_bar("Drafting"):
        if not dry_run:
            _check_folder(into, client, id, options)
        answer = client.promote(id, dry_run=dry_run, **options)
    paths = _paths(into, answer.data)
    for row in () if dry_run else answer.data["rows"]:
        _save(row, paths[row["case"]])
    show(answer, format, lambda promoted: display.promotion(promoted, paths))


@asks(takes.PromotedCases)
def cases(
    client: Client,
    format: Format,
    id: Id,
    into: Annotated[
        Path | None, typer.Option(metavar="FOLDER", file_okay=False, help="Save here those that it lacks.")
    ] = None,
    **options: Any,
) -> None:
    """Draft a candidate's promoted cases again, and print them."""
    with progress_bar("Drafting"):
        answer = client.promoted_cases(id, **options)
    if into is None:
        show(answer, format, display.drafts)
        return
    paths = _paths(into, answer.data)
    # A file that is there may have been edited since.
    new = [row for row in answer.data["rows"] if not paths[row["case"]].exists()]
    into.mkdir(parents=True, exist_ok=True)
    for row in new:
        _save(row, paths[row["case"]])
    show(answer, format, lambda _: display.saved(paths, {row["case"] for row in new}))


@asks(takes.Conversation)
def content(
    client: Client,
    format: Format,
    id: Annotated[
        str, typer.Argument(metavar="ID", help="A decision's id, a response id, a key or a conversation.")
    ],
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Print all its content, as it was recorded.")
    ] = False,
    **options: Any,
) -> None:
    """What one decision was asked and answered. It is not redacted, and needs the admin token."""
    answer = client.conversation(id, **options)
    if format is Format.CSV:
        shape = answers.RecordedText if recorded else answers.Turn
        rows = answer.data["recorded"] if recorded else answer.data["messages"]
        print_csv(of_records(rows, list(shape.__annotations__)))
        warn(answer.warnings)
    else:
        show(answer, format, display.recorded if recorded else display.conversation)


def _paths(folder: Path, promotion: shapes.Promotion) -> dict[str, Path]:
    from truecount.suite.cases.case_files import file_name

    return {row["case"]: folder / f"{file_name(row['case'])}.case.yaml" for row in promotion["rows"]}


def _save(draft: shapes.Draft, path: Path) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.write(draft["text"])


def _check_folder(folder: Path, client: Client, id: str, options: dict[str, Any]) -> None:
    """Before the promotion is stored. The service knows only the cases that have run."""
    from truecount.suite.cases import case_files

    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise invalid(f"Cannot write to {folder}.")
    if not (files := case_files.files_in([folder])):
        return
    # What the service refuses is left to the promotion itself, which logs that.
    try:
        trial = client.promote(id, dry_run=True, **options)
    except TruecountError as error:
        if error.code != "duplicate_case":
            raise
        return
    if any(warning["code"] == "duplicate_case" for warning in trial.warnings):
        return
    known = {}
    for path in files:
        with suppress(TruecountError):  # `truecount run` says what is wrong with it
            known[case_files.fingerprint(case_files.read(path).data)] = path
    for draft in trial.data["rows"]:
        path = known.get(draft["fingerprint"], folder / f"{case_files.file_name(draft['case'])}.case.yaml")
        if path.exists():
            message = f"{path} gives an agent the same. For a further case, name another --example."
            raise TruecountError("duplicate_case", message)


@asks(takes.Review, only=_OF_A_REVIEW)
def dismiss(client: Client, format: Format, id: Id, **options: Any) -> None:
    """Take a candidate out of the queue."""
    show(client.review(id, "dismiss", **options), format, display.review)


@asks(takes.Review, only=_OF_A_REVIEW)
def merge(
    client: Client,
    format: Format,
    id: Id,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The candidate that takes it in.")],
    **options: Any,
) -> None:
    """Count one candidate as part of another."""
    show(client.review(id, "merge", into=into, **options), format, display.review)


@asks(takes.Review, only=f"impact likelihood reproducibility coverage_gap cost {_OF_A_REVIEW}")
def override(client: Client, format: Format, id: Id, **options: Any) -> None:
    """Set factors of a candidate's rank. With none, go back to the computed ones."""
    show(client.review(id, "override", **options), format, display.review)


@asks(takes.Review, only=f"at agent_revision {_OF_A_REVIEW}")
def fixed(client: Client, format: Format, id: Id, **options: Any) -> None:
    """Say that a candidate's fix is live, so that its rate is compared before and after."""
    show(client.review(id, "fixed", **options), format, display.review)


@asks(takes.Review, only=_OF_A_REVIEW)
def reopen(client: Client, format: Format, id: Id, **options: Any) -> None:
    """Undo a candidate's dismissal, merge or fix."""
    show(client.review(id, "reopen", **options), format, display.review)


@asks(takes.Reviews)
def reviews(client: Client, format: Format, **options: Any) -> None:
    show(client.reviews(**options), format, display.reviews)


@asks(takes.Suite)
def suite(client: Client, format: Format, **period: Any) -> None:
    show(client.suite(**period), format, display.suite)


@asks(takes.Loop)
def loop(client: Client, format: Format, **period: Any) -> None:
    show(client.loop(**period), format, display.measures)


ALL = (candidates, content, promote, cases, dismiss, merge, override, fixed, reopen, reviews, suite, loop)
