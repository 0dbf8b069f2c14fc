"""What each cause of a restatement is called. `make generate` copies this for the pages."""

from typing import NamedTuple


class CauseWords(NamedTuple):
    title: str
    meaning: str


CAUSES = {
    "late_decisions": CauseWords("Late decisions", "Calls that arrived after closing"),
    "late_grades": CauseWords("Late outcomes", "Work that got its first verdict after closing"),
    "regraded": CauseWords("Regraded", "Verdicts that were changed or withdrawn"),
    "repriced": CauseWords("Repriced", "The same calls at other prices"),
    "reconfigured": CauseWords("Reconfigured", "Counted differently under new settings or rules"),
    "erased": CauseWords("Erased", "Data that was erased on request"),
}
