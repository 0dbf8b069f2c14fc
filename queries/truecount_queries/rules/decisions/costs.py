"""R9, as far as records state it. Tokens are priced in the last stage."""

from collections.abc import Iterator
from decimal import Decimal
from functools import reduce

from truecount_queries.rules.decisions import description
from truecount_queries.rules.decisions.subjects import Subject
from truecount_queries.rules.decisions.targets import Aimed
from truecount_queries.rules.inputs.usage import all_input_tokens, merged
from truecount_queries.rules.records import Finding, Usage
from truecount_queries.rules.rows import CallItem, Mark

ZERO = Decimal(0)
PRICE_NAME_JOINT = "\x1f"


def call_item(call: Subject) -> CallItem:
    """R4: each number's greatest value, and the rest from the earliest copy."""
    copy, trace = call.copies[0]
    first, telling = copy.sighting, description.telling_grades(call) if call.grades else []
    usage, start, service = first.usage, first.start, first.service
    if len(call.copies) > 1:
        usage = reduce(merged, (other.sighting.usage for other, _ in call.copies))
        service = next((other.sighting.service for other, _ in call.copies if other.sighting.service), "")
    if first.form != "span" and telling:
        start = min(start, telling[0][0].grade.time)
        service = description.first_service(pointer.grade for pointer, _ in telling) or service
    model = "" if first.form == "none" else usage.model
    cost: Decimal | None
    if copy.cache_hit:
        form, usage, cost, origin = "cache_hit", Usage("", "", 0, 0), ZERO, "cache_hit"
    else:
        form = (
            "none" if first.form == "none" else "failed" if first.error and not usage.above_zero else "call"
        )
        cost, origin = _stated(usage, telling, form == "failed")
    input_tokens = all_input_tokens(usage)
    is_priced = cost is None and input_tokens and not usage.garbled
    return CallItem(
        call.key,
        start,
        form,
        service,
        model,
        copy.response_id,
        copy.shared_id,
        trace.id if copy.node.id else "",
        copy.node.id,
        input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens or 0,
        usage.cache_write_tokens or 0,
        PRICE_NAME_JOINT.join((usage.response_model, usage.request_model, usage.provider))
        if is_priced
        else "",
        cost,
        origin,
    )


def stated_of_episode(telling: list[Aimed]) -> tuple[Decimal | None, str]:
    if (cost := _on_span(telling)) is not None:
        return cost, "stated_on_span"
    if (cost := _on_grade(telling)) is not None:
        return cost, "stated_on_grade"
    return None, ""


def fees(grades: list[Aimed]) -> Iterator[tuple[Decimal, list[Mark]]]:
    """What graders state that they cost. Repeats with the same source, evaluation and amount are one charge.

    Only the last stage knows the source of a grade that states none. So each charge lists those before
    it that may be the same.
    """
    charged: dict[tuple[str, Decimal], dict[tuple[str, bool], Finding]] = {}
    for pointer, _ in grades:
        if (amount := pointer.grade.grader_cost) and not pointer.calls_traced:
            finding = pointer.grade.finding
            earlier = charged.setdefault((finding.evaluation, amount), {})
            if (finding.source, finding.by_checker) not in earlier:
                yield amount, [Mark("payee", finding), *(Mark("paid", other) for other in earlier.values())]
                earlier[finding.source, finding.by_checker] = finding


def _stated(usage: Usage, telling: list[Aimed], failed: bool) -> tuple[Decimal | None, str]:
    if usage.stated_cost is not None:
        return usage.stated_cost, "stated_on_call"
    if telling:
        if (cost := _on_grade(telling)) is not None:
            return cost, "stated_on_grade"
        if (cost := _on_span(telling)) is not None:
            return cost, "stated_on_span"
    if failed:
        return ZERO, "failed"
    return usage.reported_cost, "" if usage.reported_cost is None else "instrumentation"


def _on_grade(telling: list[Aimed]) -> Decimal | None:
    for pointer, _ in telling:
        if (usage := pointer.grade.usage) and usage.stated_cost is not None:
            return usage.stated_cost
    return None


def _on_span(telling: list[Aimed]) -> Decimal | None:
    for _, target in telling:
        if target.span_cost is not None:
            return target.span_cost
    return None
