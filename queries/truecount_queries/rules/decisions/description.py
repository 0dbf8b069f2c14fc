"""R12: the day, model, service and labels that a subject belongs to."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from truecount_queries.rules.decisions.subjects import Subject
from truecount_queries.rules.decisions.targets import Aimed, earliness, embeds
from truecount_queries.rules.records import Description, Grade
from truecount_queries.rules.rows import CallItem
from truecount_queries.rules.traces.copies import Copy, Identified
from truecount_queries.rules.traces.tree import Node


def is_a_graders_call(subject: Subject) -> bool:
    """R4: a merged call is a grader's only if every copy is."""
    copies = subject.copies
    return bool(copies) and copies[0][0].by_grader and all(copy.by_grader for copy, _ in copies)


def grader_of(call: Subject) -> tuple[str, str]:
    return next(copy.node.grader for copy, _ in call.copies if copy.node.graders)


def telling_grades(subject: Subject) -> list[Aimed]:
    """Returns the grades that give a subject its cost and description."""
    if is_a_graders_call(subject):
        return []
    # If grades are a subject's only record, even the voided ones describe it (R7).
    if not subject.calls and (
        not subject.copies or subject.copies[0][0].sighting.form not in ("span", "no_call")
    ):
        return subject.grades
    return [aimed for aimed in subject.grades if aimed[0].grade.finding.fault != "void"]


def of_call(call: Subject, telling: list[Aimed], item: CallItem) -> Description:
    layers = [copy.sighting.about for copy, _ in call.copies]
    if call.copies[0][0].sighting.form != "span":
        layers += [pointer.grade.resource.about for pointer, _ in telling]
        layers += [copy.sighting.last_resort or {} for copy, _ in call.copies]
    about = _described(telling, layers, item.service, item.model)
    about["lead_model"] = _failed_first(telling, [call], [item]) or about["model"]
    return about


def of_episode(
    episode: Subject, telling: list[Aimed], calls: list[Subject], items: list[CallItem]
) -> Description:
    """Describes an episode. `calls` are earliest first, and `items` are in the same order."""
    layers = [target.span_about or {} for _, target in telling or episode.grades]
    service = next((item.service for item in items if item.service), "")
    about = _described(telling, layers, service, " + ".join(sorted({item.model for item in items} - {""})))
    lead = _lead(calls, items) or next((item for item in items if item.model), None)
    about["lead_model"] = _failed_first(telling, calls, items) or (lead.model if lead else about["model"])
    # Some libraries name the conversation only on the calls, or on the spans just above them. A call's
    # conversation outranks the resource's, which may cover a whole process.
    node = calls[0].copies[0][0].node
    of_resource = node.span.resource.about.get("conversation")
    if (its := node.about.get("conversation", of_resource)) and about.get("conversation") in (
        None,
        of_resource,
    ):
        about["conversation"] = its
    return about


def of_unmatched(grades: list[Aimed]) -> Description:
    return _described(grades, [pointer.grade.resource.about for pointer, _ in grades], "", "")


def first_service(grades: Iterable[Grade]) -> str:
    return next(filter(None, map(attrgetter("resource.service"), grades)), "")


def first_model(grades: Iterable[Grade]) -> str:
    return next((grade.usage.model for grade in grades if grade.usage and grade.usage.model), "")


def ends_of_runs(trace: Identified) -> dict[Copy, str]:
    """Marks the first and the last call of each run that has several.

    If many last calls are graded and few first ones, outcomes are hiding the cost of their runs.
    """
    runs: defaultdict[Node | None, list[Copy]] = defaultdict(list)
    for copy in trace.copies:
        is_a_call = copy.sighting.form == "span" or (copy.node.agent and copy.sighting.form != "no_call")
        if is_a_call and not (copy.failed or copy.by_grader):
            runs[copy.node.agent].append(copy)
    hints: dict[Copy, str] = {}
    for run in runs.values():
        run.sort(key=earliness)
        if run[0].key != run[-1].key:
            hints |= {run[0]: "first_call", run[-1]: "last_call"}
    return hints


def _lead(calls: list[Subject], items: list[CallItem]) -> CallItem | None:
    pairs = zip(calls, items, strict=True)
    return next((item for call, item in pairs if item.model and not _embeds(call, item)), None)


def _failed_first(telling: list[Aimed], calls: list[Subject], items: list[CallItem]) -> str:
    """The model that was chosen for the work, if it failed and another took over."""
    if failures := [target.failure for _, target in telling if target.failure]:
        first, lead = min(failures, key=earliness).sighting, _lead(calls, items)
        if not lead or first.start < lead.start:
            return first.usage.model
    return ""


def _embeds(call: Subject, item: CallItem) -> bool:
    return embeds(call.copies[0][0].sighting.usage, item.model)


def _described(telling: list[Aimed], layers: list[Description], service: str, model: str) -> Description:
    """Takes each field from the earliest grade that states it, or else from the first layer that does."""
    about: Description = {}
    for layer in reversed(layers):
        about |= layer
    for pointer, _ in reversed(telling):
        about |= pointer.grade.about
    if len(telling) > 1:
        about |= _corrected_labels([pointer.grade for pointer, _ in telling])
    about["service"] = service or first_service(pointer.grade for pointer, _ in telling)
    about["model"] = model or first_model(pointer.grade for pointer, _ in telling)
    return about


def _corrected_labels(grades: list[Grade]) -> Description:
    """Returns each label as last stated by the evaluation that stated it first, so a regrade corrects it."""
    labels: Description = {}
    stated_by: dict[str, str] = {}
    for grade in grades:
        evaluation = grade.finding.evaluation
        for name, value in grade.about.items():
            if name.startswith("label.") and stated_by.setdefault(name, evaluation) == evaluation:
                labels[name] = value
    return labels
