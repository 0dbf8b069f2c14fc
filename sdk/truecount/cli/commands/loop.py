"""The commands of the loop: the candidate queue, its review, and the suite's health."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from truecount.arguments import invalid
from truecount.cli.display import loop as display
from truecount.cli.options import asks
from truecount.cli.output import Format, progress_bar, show
from truecount.client import Client
from truecount.client import filters as takes
from truecount.errors import TruecountError

Id = Annotated[str, typer.Argument(metavar="ID", help="A candidate's id.")]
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
    into: Annotated[Path, typer.Option(metavar="FOLDER", file_okay=False, help="Of your cases.")] = Path(
        "cases"
    ),
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the drafts, and store nothing.")] = False,
    **options: Any,
) -> None:
    """Draft case files from a candidate, unless the suite has them."""
    from truecount.suite.cases.case_files import file_name

    with progress_bar("Drafting"):
        if not dry_run:
            _check_folder(into, client, id, options)
        answer = client.promote(id, dry_run=dry_run, **options)
    paths = {row["case"]: into / f"{file_name(row['case'])}.case.yaml" for row in answer.data["rows"]}
    for row in () if dry_run else answer.data["rows"]:
        with paths[row["case"]].open("x", encoding="utf-8") as file:
            file.write(row["text"])
    show(answer, format, lambda promoted: display.promotion(promoted, paths))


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


ALL = (candidates, promote, dismiss, merge, override, fixed, reopen, reviews, suite, loop)
