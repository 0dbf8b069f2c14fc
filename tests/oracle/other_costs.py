"""Costs that are no call's (R9): what spans and grades state, and where each is paid."""

from collections import defaultdict
from decimal import Decimal

from tests.support.records import SECOND

from . import reading
from .reading import first, lower, money, text
from .twins import SDK, leeway


class OfAModel(Decimal):
    """An amount of the kind `model`."""


def of_spans(forest):
    """The amounts, by the span that each is paid at. Twins have one between them. Prices are not known."""
    return {ref: max(_stated(span.attributes) for span in spans) for ref, spans in _telling(forest).items()}


def _telling(forest):
    """The spans that tell of each cost, by the span that it is paid at."""
    telling = defaultdict(list)
    for ref in sorted(forest.spans, key=lambda ref: len(forest.path(ref))):
        if _stated(forest.attributes(ref)) is not None:
            telling[_outermost_copy(forest, ref)].append(forest.spans[ref])
    alike = defaultdict(list)
    for span in sorted(map(forest.spans.get, telling), key=lambda span: (span.start, -span.end)):
        if reading.is_tool(span.attributes) and (tool := text(span.attributes, "tool")):
            alike[span.ref.trace, tool, bool(forest.grader_over(span.ref))].append(span)
    for spans in alike.values():
        for call in _tool_calls(forest, spans):
            call.sort(key=lambda span: (span.library == SDK, not forest.outermost_agent(span.ref)))
            telling[call[0].ref] = [its for span in call for its in telling.pop(span.ref)]
    return telling


def left_to_strays(forest, amounts, traces_with_calls):
    """What is left to pay of each tool call that has a twin, and lies in a trace with no model call."""
    tools = [
        span
        for span in sorted(map(forest.spans.get, amounts), key=lambda span: (span.start, -span.end))
        if reading.is_tool(span.attributes)
        and text(span.attributes, "tool")
        and not forest.grader_over(span.ref)
    ]
    stretch, alike, left = 4 * SECOND, defaultdict(list), {}
    who = {ref: frozenset(span.library for span in spans) for ref, spans in _telling(forest).items()}

    def likeness(span):
        return text(span.resource, "service"), text(span.attributes, "tool")

    def key_of(span):
        return first(text(forest.attributes(above), "key") for above in forest.path(span.ref))

    for span in tools:
        if span.ref.trace not in traces_with_calls:
            alike[likeness(span), who[span.ref], span.start // stretch, key_of(span)].append(span)
    for (its, libraries, home, key), strays in alike.items():
        others = [
            span
            for span in tools
            if likeness(span) == its
            and not who[span.ref] & libraries
            and key in (None, key_of(span))
            and (
                span.ref.trace in traces_with_calls
                or key_of(span) != key
                or min(who[span.ref]) < min(libraries)
            )
            and span.start // stretch - 1 <= home <= min(span.end, span.start + 60 * SECOND) // stretch
        ]
        for stray, twin in _pairs(strays, others):
            above = amounts[stray.ref] - max(amounts[twin.ref], 0)
            left[stray.ref] = type(amounts[stray.ref])(above) if above > 0 else Decimal(0)
    return left


def _pairs(strays, others):
    def id_of(span):
        return text(span.attributes, "tool_call_id")

    waiting, holders = sorted(strays + others, key=lambda span: (span.start, -span.end)), []
    for stray in filter(id_of, strays):
        if twin := next((its for its in others if its in waiting and id_of(its) == id_of(stray)), None):
            waiting = [span for span in waiting if span not in (stray, twin)]
            yield stray, twin
    for span in waiting:
        holding = [
            its
            for its in holders
            if (its in strays) != (span in strays)
            and its.end + leeway(span) >= span.end
            and not (id_of(its) and id_of(span))
        ]
        if holding:
            holders.remove(outer := min(holding, key=lambda its: its.end))
            yield (span, outer) if span in strays else (outer, span)
        else:
            holders.append(span)


def once_across_runs(costs):
    """The amounts that go with one call. Each comes after its span, and the run of the copy that has it."""

    def are_twins(one, other):
        tools = {reading.is_tool(span.attributes) and text(span.attributes, "tool") for span in (one, other)}
        return one.library != other.library and len(tools) == 1 and all(tools)

    calls = []
    for span, run, amount in sorted(costs, key=lambda cost: (cost[0].start, -cost[0].end)):
        holding = [
            call
            for call in calls
            if call[0][0].end + leeway(span) >= span.end
            and all(its_run != run and are_twins(its, span) for its, its_run, _ in call)
        ]
        if holding:
            min(holding, key=lambda call: call[0][0].end).append((span, run, amount))
        else:
            calls.append([(span, run, amount)])
    return [max(amount for *_, amount in call) for call in calls]


def _tool_calls(forest, spans):
    """One tool's spans, outermost first, as lists that tell of one call each."""
    traced, recorded = ([span for span in spans if (span.library == SDK) == its] for its in (False, True))

    def id_of(span):
        return text(span.attributes, "tool_call_id")

    def nearest(span, refs):
        return next((ref for ref in forest.path(span.ref)[1:] if ref in refs), None)

    def place(span):
        return forest.outermost_agent(span.ref), nearest(span, [its.ref for its in traced])

    def apart(call, other):
        return not {span.library for span in call} & {span.library for span in other}

    by_id, calls = [], []
    for span in traced:
        same = [
            call for call in by_id if id_of(span) and id_of(call[0]) == id_of(span) and apart(call, [span])
        ]
        same[0].append(span) if same else by_id.append([span])
    for its in by_id:
        holding = [
            call
            for call in calls
            if apart(call, its)
            and place(call[0]) == place(its[0])
            and call[0].end + leeway(its[0]) >= its[0].end
            and not (id_of(its[0]) and any(map(id_of, call)))
        ]
        min(holding, key=lambda call: call[0].end).extend(its) if holding else calls.append(its)
    blocks = [forest.parents[span.ref] for span in recorded]
    for span, block in zip(recorded, blocks, strict=True):
        free = [call for call in calls if apart(call, [span]) and block and nearest(call[0], blocks) == block]
        if free:
            free[0].append(span)
    return calls


def _outermost_copy(forest, ref):
    """Of the spans with a cost that tell of one tool call, one beneath another."""
    tool = text(forest.attributes(ref), "tool")
    for place in forest.path(ref)[1:] if tool else ():
        above = forest.attributes(place)
        if _stated(above) is not None:
            return _outermost_copy(forest, place) if text(above, "tool") == tool else ref
        has_a_role = reading.is_inference(above) or reading.is_agent(above) or reading.is_grade_span(above)
        if text(above, "tool") != tool and (has_a_role or reading.is_tool(above)):
            break
    return ref


def of_grades(grades):
    """The amounts that stand for one decision."""
    latest = {
        (grade.stated_source, grade.evaluation, lower(grade.attributes, "cost_kind") or "other"): amount
        for grade in grades
        if not grade.voided and (amount := _added(grade.attributes)) is not None
    }
    return list(latest.values())


def ends_the_search(forest, ref):
    own, parent = forest.attributes(ref), forest.parents.get(ref)
    if not parent or reading.is_graders_span(own) or ref == forest.outermost_agent(ref):
        return True
    above = [forest.attributes(its) for its in forest.path(parent)]
    if text(own, "key") not in (None, first(text(its, "key") for its in above)):
        return True
    brings_in = any(
        text(own, name) and not any(text(its, name) for its in above) for name in ("decision_type", "case")
    )
    return brings_in and not reading.is_tool(own) and _stated(own) is None


def _added(attributes):
    amount = money(attributes, "added_cost")
    return OfAModel(amount) if amount is not None and lower(attributes, "cost_kind") == "model" else amount


def _stated(attributes):
    if reading.is_grade_span(attributes):
        return None
    amounts = [_added(attributes)]
    if reading.is_tool(attributes) and not reading.is_call_like(attributes):
        amounts += [money(attributes, "cost"), money(attributes, "library_cost") or None]
    return first(amounts)
