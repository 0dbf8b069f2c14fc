"""What an import has read, and what it has to warn of."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from truecount.answers import CodedWarning
from truecount.suite.results import Call, Trial


class UnreadableError(Exception):
    def __init__(self, path: Path, why: str) -> None:
        super().__init__(f"{path}: {why.rstrip('.')}.")


def tokens(calls: list[Call]) -> tuple[int, int]:
    return sum(call.input_tokens or 0 for call in calls), sum(call.output_tokens or 0 for call in calls)


class Tally:
    def __init__(self) -> None:
        self._runs: defaultdict[str, dict[tuple[str, str], Trial]] = defaultdict(dict)
        self._noted: list[CodedWarning] = []

    def add(self, trial: Trial) -> Trial:
        self._runs[trial.run][trial.case, trial.trial] = trial
        return trial

    def runs(self) -> dict[str, list[Trial]]:
        return {run: list(trials.values()) for run, trials in self._runs.items()}

    def warn(self, code: str, path: Path, message: str) -> None:
        self._noted.append({"code": code, "message": f"{path}: {message}.", "count": None})

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for run, found in self._runs.items():
            trials = found.values()
            read, written = tokens([call for trial in trials for call in trial.calls])
            sources = {
                s.source or ("math" if s.deterministic else "unknown") for t in trials for s in t.scores
            }
            rows.append(
                {
                    "run": run,
                    "sources": " ".join(sorted(sources)) or "none",
                    "trials": len(trials),
                    "passed": sum(bool(t.scores) and all(s.value == 1 for s in t.scores) for t in trials),
                    "errors": sum(any(score.error for score in trial.scores) for trial in trials),
                    "input_tokens": read,
                    "output_tokens": written,
                }
            )
        return rows

    def warnings(self) -> list[CodedWarning]:
        trials = [trial for run in self._runs.values() for trial in run.values()]
        scores = [score for trial in trials for score in trial.scores]
        found = list(self._noted)
        for code, names, message in (
            (
                "unknown_source",
                Counter(score.name for score in scores if not (score.source or score.deterministic)),
                "Nothing tells whether code or a model gave these scores, so their source is unknown: {}."
                " Read them with --source unknown, or map them under [sources] in the configuration.",
            ),
            (
                "unscored_grades",
                Counter(score.name for score in scores if score.value not in (0, 1, None)),
                "These have scores other than 0 and 1, so they are left out until [thresholds] has them: {}.",
            ),
            (
                "several_scores",
                Counter(score.name for trial in trials if len(trial.scores) > 1 for score in trial.scores),
                "A trial passes only if all its scores of a source do. For one alone, add --evaluation: {}.",
            ),
            (
                "trials_apart",
                Counter(trial.run for trial in trials if not trial.scores),
                "Trials with no score neither pass nor fail, in {}.",
            ),
        ):
            if names:
                listed = ", ".join(sorted(names)[:20])
                found.append({"code": code, "message": message.format(listed), "count": names.total()})
        return found
