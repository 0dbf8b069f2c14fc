"""R11: which calls lie in which episodes, and which episodes inside which."""

from collections.abc import Collection

from truecount_queries.rules.decisions.subjects import Subject
from truecount_queries.rules.limits import Budget


def nest(subjects: Collection[Subject], budget: Budget) -> None:
    """Fills in `above` and `below`. An episode whose grades are all voided may be held, but holds nothing."""
    episodes = [subject for subject in subjects if subject.calls]
    for episode in episodes:
        episode.below = [call for call in episode.calls if call.grades]
        if not is_voided(episode):
            for call in episode.calls:
                call.above.append(episode)
    members: dict[Subject, set[Subject]] = {}
    for episode in episodes:
        # Whatever holds an episode holds all of its calls, so the shortest list of holders will do.
        holders = min([call.above for call in episode.calls], key=len)
        for other in holders if is_voided(episode) or len(holders) > 1 else ():
            if len(other.calls) > len(episode.calls):
                if other not in members:
                    members[other] = set(other.calls)
                budget.spend(1)
                if members[other].issuperset(episode.calls):
                    episode.above.append(other)
                    other.below.append(episode)
    for voided in filter(is_voided, episodes):
        inside = set(voided.calls)
        near = {other for call in voided.calls for other in call.above}
        voided.below += [other for other in near if inside.issuperset(other.calls)]


def is_voided(subject: Subject) -> bool:
    return all(pointer.grade.finding.fault == "void" for pointer, _ in subject.grades)
