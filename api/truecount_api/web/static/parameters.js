// Generated from the OpenAPI document by `make generate`. Do not edit.

export const SCOPE = ["from", "to", "tz", "service", "deployment", "model", "lead_model", "decision_type", "difficulty", "layer", "agent_revision", "environment_revision", "simulator_revision", "run", "case", "trial", "conversation", "evaluation", "grader"];
export const OF_VERDICTS = ["reason", "grader_revision", "level", "source"];
export const OF_LISTS = ["reason", "grader_revision", "source", "verdict", "level", "cost", "other_source", "other_verdict", "candidate", "eligible", "fix", "question", "judge", "judge_revision", "judge_said", "truth", "against", "correctness", "asks_correctness"];
export const OF_SPEND = ["call_model", "agent", "tool", "kind", "crashed", "looped", "unpriced", "cache_hit"];
export const COMPARED_BY = ["model", "agent_revision", "environment_revision", "simulator_revision", "grader_revision", "run", "period", "service", "deployment", "lead_model", "conversation"];
export const CAUSES = {"late_decisions": {"title": "Late decisions", "meaning": "Calls that arrived after closing"}, "late_grades": {"title": "Late outcomes", "meaning": "Work that got its first verdict after closing"}, "regraded": {"title": "Regraded", "meaning": "Verdicts that were changed or withdrawn"}, "repriced": {"title": "Repriced", "meaning": "The same calls at other prices"}, "reconfigured": {"title": "Reconfigured", "meaning": "Counted differently under new settings or rules"}, "erased": {"title": "Erased", "meaning": "Data that was erased on request"}};
