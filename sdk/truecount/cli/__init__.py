"""The `truecount` command."""

import io
import sys
from collections.abc import Sequence

from truecount.errors import TruecountError
from truecount.extras import MissingExtraError, needs

_EXIT_CODES = {
    "invalid_argument": 2,
    "invalid_case": 2,
    "duplicate_case": 2,
    "invalid_log": 2,
    "regression": 3,
    "trials_failed": 3,
    "not_enough_data": 4,
    "over_budget": 5,
}


def main(arguments: Sequence[str] | None = None) -> None:
    # Every install of the SDK has this command, but only those with the extra have its libraries.
    try:
        with needs("cli"):
            from truecount.cli.app import application
            from truecount.cli.output import note
    except MissingExtraError as error:
        raise SystemExit(str(error)) from None
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        application()(arguments, prog_name="truecount")
    except (TruecountError, OSError) as error:
        # Ours name a mistake on each line. In any other, a line break may be an outsider's.
        for line in str(error).split("\n") if getattr(error, "code", "") == "invalid_case" else [str(error)]:
            note(line)
        raise SystemExit(_exit_code(error)) from None


def _exit_code(error: TruecountError | OSError) -> int:
    if not isinstance(error, TruecountError):
        return 1
    return _EXIT_CODES.get(error.code, 2 if 400 <= (error.status or 0) < 500 else 1)
