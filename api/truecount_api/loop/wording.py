"""The names of clusters and their examples' reasons. The query `clusters` only points to their grades."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from truecount_analysis.redaction import Redactor
from truecount_api.answer import Row
from truecount_api.service import Service
from truecount_queries.reports import reasons
from truecount_queries.rules.decisions.causes import masked


class Member(NamedTuple):
    """A decision in a cluster, and the grade that put it there."""

    time_ns: int
    id: str
    model: str
    cost_usd: float  # negative if it is unknown
    cluster_hash: int
    nth: int  # 0 if it is only unusual


class Wording:
    def __init__(self, service: Service, clusters: Sequence[Row], examples: Iterable[Member] = ()) -> None:
        members = [*(Member(*cluster["named_by"]) for cluster in clusters), *examples]
        failed = [(its.time_ns, its.id) for its in members if its.nth]
        found = reasons.of_failures(service.store.engine, failed)
        self._of_grade = {(its.decision_id, its.cluster_hash, its.nth): its for its in found}
        self._of_cluster = {its.cluster_hash: its for its in found}

    def reason(self, member: Member) -> str | None:
        """Unredacted."""
        words = self._of_grade.get((member.id, member.cluster_hash, member.nth))
        return words.why or None if words else None

    def names(self, cluster: Row, redact: Redactor) -> list[str | None]:
        """Its type, evaluation and reason. That is redacted first, as a mask could hide half of a match."""
        first = Member(*cluster["named_by"])
        # Its first decision may have been counted anew since the clusters were read.
        words = self._of_grade.get((first.id, first.cluster_hash, first.nth))
        words = words or self._of_cluster.get(first.cluster_hash)
        why, cause = (words.why, words.cause) if words else ("", cluster["unusual"])
        kind, evaluation, why = redact([cluster["type"], cluster["evaluation"], why])
        return [name or None for name in (kind, evaluation, masked(why) if why else cause)]
