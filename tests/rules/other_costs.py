"""Costs that are no call's (R9): what spans and grades state, and where each is paid."""

from . import reading
from .reading import first, lower, money, text


def of_span(forest, ref):
    """The amount, or None. Tools' prices are not known here."""
    tool, is_copy = text(forest.attributes(ref), "tool"), False
    for above in map(forest.attributes, forest.path(ref)[1:] if tool else ()):
        if _stated(above) is not None:
            is_copy = text(above, "tool") == tool
            break
        has_a_role = reading.is_inference(above) or reading.is_agent(above) or reading.is_grade_span(above)
        if text(above, "tool") != tool and (has_a_role or reading.is_tool(above)):
            break
    return None if is_copy else _stated(forest.attributes(ref))


def of_grades(grades):
    """The amounts that stand for one decision."""
    latest = {
        (grade.stated_source, grade.evaluation, lower(grade.attributes, "cost_kind") or "other"): amount
        for grade in grades
        if not grade.voided and (amount := money(grade.attributes, "added_cost")) is not None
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


def _stated(attributes):
    if reading.is_grade_span(attributes):
        return None
    amounts = [money(attributes, "added_cost")]
    if reading.is_tool(attributes) and not reading.is_call_like(attributes):
        amounts += [money(attributes, "cost"), money(attributes, "library_cost") or None]
    return first(amounts)
