"""R9, as far as records state it. Tokens are priced in the last stage."""

from collections.abc import Iterator
from decimal import Decimal
from functools import reduce

from msgspec.structs import replace

from truecount.pricing.prices import NO_MODEL, PRICE_NAME_JOINT
from truecount.pricing.usage import apart
from truecount_queries.rules import keys
from truecount_queries.rules.decisions import description
from truecount_queries.rules.decisions.runs import agents_copy
from truecount_queries.rules.decisions.subjects import Subject
from truecount_queries.rules.decisions.targets import Aimed
from truecount_queries.rules.inputs.usage import all_counts, merged
from truecount_queries.rules.records import UNREADABLE, Cost, Finding, Usage
from truecount_queries.rules.rows import CallItem, CostItem, Mark, Related
from truecount_queries.rules.traces.added_costs import Paid, once_each
from truecount_queries.rules.traces.calls import MAX_RELATED
from truecount_queries.rules.traces.tree import Node

ZERO = Decimal(0)


def call_item(call: Subject) -> CallItem:
    """Merges a call's copies (R4): each number's greatest value, and the rest from the earliest copy."""
    copy, trace = call.copies[0]
    first, telling = copy.sighting, description.telling_grades(call) if call.grades else []
    usage, start, service, named = first.usage, first.start, first.service, copy
    if len(call.copies) > 1:
        usage = reduce(merged, (other.sighting.usage for other, _ in call.copies))
        service = next((other.sighting.service for other, _ in call.copies if other.sighting.service), "")
        named = next((other for other, _ in call.copies if other.response_id), copy)
    if first.form == "no_call":
        usage = reduce(merged, (its.grade.usage for its, _ in telling if its.grade.usage), usage)
        usage = replace(usage, stated_cost=None)  # the earliest grade's cost holds, not the greatest
    elif first.form != "span" and telling:
        start = min(start, telling[0][0].grade.time)
        service = description.first_service(pointer.grade for pointer, _ in telling) or service
    form = (
        "none"
        if first.form in ("none", "no_call")
        else "failed"
        if first.error and not usage.above_zero
        else "call"
    )
    model = "" if form == "none" else usage.model
    cost: Decimal | None
    if copy.cache_hit:
        form, usage, cost, origin = "cache_hit", Usage("", "", 0, 0), ZERO, "cache_hit"
    else:
        cost, origin = _stated(usage, telling, form == "failed")
        if first.form == "no_call" and cost is None and not (usage.model or usage.above_zero):
            cost, origin = ZERO, "no_call"
    input_tokens, output_tokens = usage.input_tokens, usage.output_tokens
    parts: list[int] | None = [input_tokens or 0, output_tokens or 0]
    cached_tokens, within = 0, agents_copy(call)[0].node.within
    if usage.parts:
        counts = all_counts(usage)
        cached_tokens = min(counts.get("cache_read", 0), counts.get("input", 0))
        input_tokens, output_tokens, parts = counts.get("input"), counts.get("output"), apart(counts)
    is_priced = cost is None and input_tokens and parts and not usage.garbled
    return CallItem(
        call.key,
        start,
        form,
        service,
        model,
        named.response_id,
        named.shared_id,
        keys.trace_of(trace.id) if copy.node.id else "",
        _span_id(copy.node),
        input_tokens,
        output_tokens,
        parts or (),
        _price_name(usage) if is_priced else _provider_alone(usage),
        None if cost == UNREADABLE else cost,
        origin,
        cached_tokens,
        within.agent,
        within.tool,
        _related(call) if first.related or len(call.copies) > 1 else (),
    )


def _price_name(usage: Usage) -> str:
    return PRICE_NAME_JOINT.join((usage.response_model, usage.request_model, usage.provider, usage.tier))


def _provider_alone(usage: Usage) -> str:
    """A name with no model finds no rates, but still tells on whose bill the call is."""
    return f"{NO_MODEL}{usage.provider}{PRICE_NAME_JOINT}" if usage.provider else ""


def going_with(call: Subject) -> list[CostItem]:
    """The costs that are paid with a call. A replay's are the first run's."""
    places: dict[Paid, tuple[str, str]] = {}
    runs: dict[object, object] = {}  # the trace and the agent span in which each run first showed
    for copy, trace in call.copies:
        if copy.costs:
            place = trace.id, agent.id if (agent := copy.node.agent) else ""
            if runs.setdefault(copy.sighting.run or place, place) == place:
                places |= dict.fromkeys(copy.costs, place)
    if not places:
        return []
    paid = once_each({its: "/".join(place) for its, place in places.items()}) if len(runs) > 1 else places
    return [
        _item(
            replace(cost, usd=cost.usd - its.paid_elsewhere) if its.paid_elsewhere else cost,
            places[its][0],
            its.stating.id,
            its.node.within.agent,
            its.node.within.tool,
        )
        for its in paid
        if (cost := its.stating.span.cost)
    ]


def unless_untraced(items: list[CallItem], added: list[CostItem]) -> list[CallItem]:
    """A decision with only other costs or a crash may have made untraced calls, so its cost is unknown."""
    if all(item.cost_origin == "no_call" for item in items) and all(its.kind != "model" for its in added):
        return [replace(item, cost=None, cost_origin="") for item in items]
    return items


def of_outcomes(grades: list[Aimed]) -> list[CostItem]:
    """Returns the costs that grades state. The latest of each source, evaluation and kind stands."""
    latest = {}
    for pointer, _ in grades:
        grade = pointer.grade
        if grade.cost and grade.finding.fault != "void":
            item = _item(grade.cost, grade.trace_id, grade.span_id)
            latest[grade.finding.source, grade.finding.evaluation, grade.cost.kind] = item
    return list(latest.values())


def stated_of_episode(telling: list[Aimed]) -> tuple[Decimal | None, str]:
    """Returns the cost stated for an episode, which may be `UNREADABLE`, and where it is stated."""
    if (cost := _on_span(telling)) is not None:
        return cost, "stated_on_span"
    if (cost := _on_grade(telling)) is not None:
        return cost, "stated_on_grade"
    return None, ""


def fees(grades: list[Aimed]) -> Iterator[tuple[Decimal, list[Mark]]]:
    """Yields the costs that graders state. Repeats of a source, evaluation and amount are one charge.

    Only the last stage knows the source of a grade that states none. So each charge lists the earlier charges
    that it may repeat.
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


def _item(cost: Cost, unit: str, span_id: str, agent: str = "", tool: str = "") -> CostItem:
    usd = None if cost.usd == UNREADABLE else cost.usd
    return CostItem(cost.kind, cost.name, usd, keys.trace_of(unit), span_id, agent, tool)


def _span_id(node: Node) -> str:
    """Returns the span's id, or for a log record the id of the span that it was logged on."""
    return node.span.parent_id if node.span.logged else node.id


def _related(call: Subject) -> list[Related]:
    related = []
    for copy, trace in call.copies[:MAX_RELATED]:
        trace_id = keys.trace_of(trace.id)
        if copy is not call.copies[0][0] and copy.node.id:
            joined_as = copy.joined_as or (not copy.response_id and call.copies[0][0].joined_as)
            related.append(Related(joined_as or "same_id", trace_id, _span_id(copy.node)))
        related += [Related(how, trace_id, span.id) for how, span in copy.sighting.related]
    return related[:MAX_RELATED]
