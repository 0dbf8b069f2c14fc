"""R7: a bare 1 or 0 decides only while its source's evaluation has shown no other score."""

from collections.abc import Iterable, Mapping

from truecount_queries.rules.records import Scored


def source_of(evaluation: str, stated: str, by_checker: bool, mapped: Mapping[str, str]) -> str:
    """Returns a grade's source (R6). The last stage does the same in SQL."""
    return stated or mapped.get(evaluation) or ("math" if by_checker else "unknown")


def scales(shown: Iterable[Scored], mapped: Mapping[str, str]) -> tuple[str, ...]:
    """Lists the evaluations that have shown a score other than 1 and 0, each as SOURCE:EVALUATION."""
    return tuple(sorted({f"{source_of(*its, mapped)}:{its[0]}" for its in shown}))
