"""A result for a tool that the failure went without, made from correct decisions' results.

Those are other customers'. A case is committed, where no erasure reaches it, and redaction misses names
and addresses. So it gets only the form of a result, and the values that are the same for everybody.
"""

from collections.abc import Sequence
from typing import Any

from truecount_analysis.triage import ranking
from truecount_api.answers.content.messages import Result
from truecount_api.answers.loop.drafting.transcripts import Call

_MAX_DEPTH = 10


def borrowed(calls: Sequence[Call]) -> Call:
    """`calls` are of one tool, and each is from another decision. The latest is first."""
    results = [call.result for call in calls if call.result]
    results = [its for its in results if not its.failed] or results
    result = Result(_impersonal([its.value for its in results], _MAX_DEPTH), results[0].failed)
    return calls[0]._replace(arguments=dict.fromkeys(calls[0].arguments or ()), result=result)


def _impersonal(values: Sequence[Any], depth: int) -> Any:
    first = values[0]
    alike = [its for its in values if type(its) is type(first)]
    is_constant = len(values) >= ranking.ENOUGH_TO_REQUIRE and all(its == first for its in values)
    if is_constant or not first or first is True:
        return first
    if isinstance(first, dict) and depth:
        # A field that only some have may be named after a customer.
        names = (name for name in first if all(name in its for its in alike))
        return {name: _impersonal([its[name] for its in alike], depth - 1) for name in names}
    if isinstance(first, list) and depth:
        return [_impersonal([its[0] for its in alike if its], depth - 1)]
    return 1 if isinstance(first, int | float) else "example"
