"""Grades replies and records them through the Truecount SDK, as any agent would."""

from collections.abc import Sequence
from decimal import Decimal

from opentelemetry.trace import TracerProvider

import truecount
from toyworld.roads import graders, simulated
from toyworld.roads.replies import Reply
from toyworld.roads.tally import Graded


def record_run(replies: Sequence[Reply], run: str, provider: TracerProvider, *, live: bool) -> list[Graded]:
    decisions = [_record_decision(reply, run, provider, live) for reply in replies]
    # Journeys end after the decisions are made, and all that connects the two is a stored reference.
    for graded, reference in decisions:
        question = graded.reply.question
        on_time = graders.arrived_on_time(question, graded.reply.text, graders.traffic(question))
        if on_time is not None:
            graded.verdicts["reality"] = on_time
            truecount.outcome(
                "journey.on_time",
                on_time,
                reference=reference,
                grader="arrivals",
                revision=graders.REVISION,
                reason=None if on_time else "late",
                tracer_provider=provider,
            )
    return [graded for graded, _ in decisions]


def _record_decision(reply: Reply, run: str, provider: TracerProvider, live: bool) -> tuple[Graded, str]:
    question = reply.question
    with truecount.decision(
        question.type,
        difficulty=question.difficulty,
        case=question.case,
        run=run,
        revisions={"environment": question.map.name} | ({} if live else {"simulator": simulated.REVISION}),
        labels={"drivers": "live" if live else "simulated"},
        tracer_provider=provider,
    ) as decision:
        _record_call(decision, reply)
        result = decision.check(graders.checker(question), reply.text, name="answer.correct")
    verdicts = {} if result.correct is None else {"math": result.correct}
    if live:
        # A live run has no simulated judge, whose made-up dollars would be mixed with real ones.
        return Graded(reply, verdicts), decision.reference
    with truecount.grading(simulated.JUDGE, tracer_provider=provider) as grading:
        opinion = simulated.judge(reply)
        _record_call(grading, opinion)
    verdicts["ai_judge"] = opinion.text == "correct"
    decision.grade(
        "answer.plausible",
        verdicts["ai_judge"],
        source="ai_judge",
        grader=simulated.JUDGE,
        revision=simulated.REVISION,
    )
    return Graded(reply, verdicts, opinion.cost_usd or Decimal(0)), decision.reference


def _record_call(block: truecount.Decision | truecount.Grading, reply: Reply) -> None:
    block.record_response(
        model=reply.model,
        response_id=reply.response_id,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        cost_usd=reply.cost_usd,
    )
