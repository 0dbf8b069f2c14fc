"""R7: a bare 1 or 0 decides only while its source's evaluation has shown no other score."""

from collections.abc import Iterable, Mapping

from truecount_queries.rules.records import Scored


def source_of(evaluation: str, stated: str, by_checker: bool, mapped: Mapping[str, str]) -> str:
    """R6, as the last stage has it too."""
    return stated or mapped.get(evaluation) or ("math" if by_checker else "unknown")


def scales(shown: Iterable[Scored], mapped: Mapping[str, str]) -> tuple[str, ...]:
    """Each as SOURCE:EVALUATION, from the findings that have such a score."""
    return tuple(sorted({f"{source_of(*its, mapped)}:{its[0]}" for its in shown}))
