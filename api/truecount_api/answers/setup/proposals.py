"""What a config file could say about the data that has arrived."""

from truecount_analysis.redaction.stand_ins import Redactor
from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.parameters import Parameters
from truecount_api.answers.setup import attributes, file_text, graders, names, sightings
from truecount_api.answers.setup.shapes import Proposals, UndecidedEvaluation
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries.reports.setup import sample, undecided

_WITHHELD = (
    "Some attributes or their examples are content, and are left out. The administrator's token shows them."
)


def proposals(service: Service, asked: Parameters, *, with_content: bool) -> Answer[Proposals]:
    engine = service.store.engine

    def read() -> tuple[Proposals, list[CodedWarning]]:
        config, rows = service.store.count.config, sample.of_store(engine, names.WANTED)
        chosen = attributes.choose(
            sightings.among(rows), config.attributes, Redactor(config.redactions), with_content=with_content
        )
        evaluations = [
            UndecidedEvaluation(
                evaluation=its.evaluation,
                without_source=its.without_source,
                scores=its.scores,
                lowest=its.lowest,
                highest=its.highest,
                words=its.words,
            )
            for its in undecided.evaluations(engine)
        ]
        traces = len({row.trace_id for row in rows if row.is_call})
        elsewhere = sample.of_signoz(engine, names.WANTED_KEYS) if service.puller and chosen.keys else []
        fitting = graders.fitting(rows, elsewhere, chosen.keys)
        data: Proposals = {
            "sampled_traces": traces,
            "attributes": chosen.proposals,
            "evaluations": evaluations,
            "graders": fitting,
            "scope": "episode" if chosen.needs_episode_scope else None,
            "text": file_text.config_text(traces, chosen.proposals, evaluations, fitting),
        }
        return data, [coded("content_withheld", _WITHHELD)] if chosen.withheld else []

    return answer(service, not_sql("proposals"), {}, asked.wait, read)
