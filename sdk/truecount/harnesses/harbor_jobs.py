"""Harbor's jobs as trials. Its own library is not needed."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from truecount.harnesses import atif
from truecount.harnesses.tally import Tally, UnreadableError, tokens
from truecount.harnesses.times import nanoseconds
from truecount.suite.cases.case_files import digest
from truecount.suite.results import Score, Trial

# After these errors Harbor itself takes no reward as valid. Any other error is the agent's own.
_INFRASTRUCTURE = re.compile(
    r"""(?:Unknown)?(?:Api|API)\w*Error|Timeout|(?:Environment|Sandbox|Verifier|Reward|GKE|Unsupported|Service)\w*Error
    |(?:AgentSetupTimeout|AgentAuthentication|Healthcheck|MemoryLimitExceeded|SSHAccess|RuntimeRequest|AddTestsDir
    |DownloadVerifierDir|NetworkConnection|RateLimit|InternalServer|BadRequest|UnprocessableEntity|BudgetExceeded
    |ModelNotFound|Authentication|PermissionDenied|NotFound|VercelScope|DspyImport|MissingExtra|Regrade|Cancelled)Error""",
    re.VERBOSE,
)
_TOTALS = ("total_prompt_tokens", "total_completion_tokens", "total_cached_tokens", "total_cost_usd")
_STATED = ("n_input_tokens", "n_output_tokens", "n_cache_tokens", "cost_usd")


def find(paths: Iterable[Path]) -> list[Path]:
    """The folders of trials, the result files of jobs, and trajectories that belong to no trial."""
    found: list[Path] = []
    for path in paths:
        path = path.parent if path.name == "result.json" else path
        found += _under(path) if path.is_dir() else [path]
    return list({path.resolve(): path for path in found}.values())


def _under(folder: Path) -> Iterator[Path]:
    if (folder / "agent/trajectory.json").is_file() or _names_a_trial(folder):
        yield folder
        return
    yield from (path for name in ("result.json", "trajectory.json") if (path := folder / name).is_file())
    for inner in sorted(folder.iterdir()):
        if inner.is_dir() and not inner.is_symlink():
            yield from _under(inner)


def _names_a_trial(folder: Path) -> bool:
    for name in ("config.json", "result.json"):
        with suppress(UnreadableError):
            if "trial_name" in atif.load(folder / name):
                return True
    return False


def read(path: Path, tally: Tally) -> list[Trial]:
    try:
        if path.name == "result.json":
            _check_job(path, tally)
            return []
        return [_trial(path, tally) if path.is_dir() else _bare(path, tally)]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise UnreadableError(path, f"it is not as Harbor writes it: {cause}") from None


def _check_job(path: Path, tally: Tally) -> None:
    job = atif.load(path)
    done, planned = len(list(path.parent.glob("*/result.json"))), job["n_total_trials"]
    if done < planned or not job.get("finished_at"):
        tally.warn(
            "partial_log",
            path.parent,
            f"the job is not finished, or not all here: {done:,} of {planned:,} trials",
        )


def _trial(folder: Path, tally: Tally) -> Trial:
    try:
        result = atif.load(folder / "result.json")
    except UnreadableError as error:
        tally.warn("partial_log", folder, f"its calls are imported with no score ({error})")
        result = {"config": atif.load(folder / "config.json") if (folder / "config.json").exists() else {}}
    config = result.get("config") or {}
    agent = result.get("agent_info") or _as_configured(config.get("agent") or {})
    name = str(result.get("trial_name") or config.get("trial_name") or folder.resolve().name)
    model = (agent.get("model_info") or {}).get("name")
    start = nanoseconds(result.get("started_at")) or folder.stat().st_mtime_ns
    parts = result.get("step_results") or ()
    contexts = (
        [result["agent_result"]]
        if result.get("agent_result")
        else [p["agent_result"] for p in parts if p.get("agent_result")]
    )
    trial = Trial(
        origin="harbor",
        key=name,
        run="-".join(filter(None, (agent.get("name"), model, str(config.get("job_id") or "harbor")[:8]))),
        case=str(result.get("task_name") or name.rpartition("__")[0] or name),
        trial=name.rpartition("__")[2],
        layer="benchmark",
        decision_type=str(result.get("source") or "harbor"),
        start=start,
        # If the trial is imported again once it has finished, that version ends later, and so stands (R1).
        end=nanoseconds(result.get("finished_at")) or start,
        scores=list(
            _scores(result, [its["exception_info"] for its in (result, *parts) if its.get("exception_info")])
        ),
        more={
            "truecount.revision.agent": " ".join(
                str(agent[part]) for part in ("name", "version") if agent.get(part)
            )
            or None
        },
    )
    paths = [*folder.glob("agent/trajectory.json"), *sorted(folder.glob("steps/*/agent/trajectory.json"))]
    totals = [_sum(context.get(name) for context in contexts) for name in _STATED]
    _add_calls(trial, folder, paths, totals, model, tally)
    if not result.get("started_at"):  # a copied folder's date is too late, so the calls' times are used
        trial.start = trial.end = min([start, *(call.time for call in trial.calls)])
    return trial


def _as_configured(agent: Mapping[str, Any]) -> dict[str, Any]:
    """Describes an unfinished trial's agent as its result will, so that the trial joins its job's run."""
    model = agent.get("model_name") or ""
    return {"name": agent.get("name"), "model_info": {"name": model.split("/", 1)[-1] or None}}


def _bare(path: Path, tally: Tally) -> Trial:
    trajectory = atif.load(path)
    agent, id = trajectory["agent"], digest(trajectory)
    times = [time for step in trajectory["steps"] if (time := nanoseconds(step.get("timestamp")))]
    times = times or [path.stat().st_mtime_ns]
    trial = Trial(
        origin="harbor",
        key=id,
        run=f"{agent['name']}-{id[:8]}",
        case=str(trajectory.get("session_id") or id),
        trial="1",
        layer="benchmark",
        decision_type="harbor",
        start=min(times),
        end=max(times),
        more={"truecount.revision.agent": f"{agent['name']} {agent.get('version', '')}".strip()},
    )
    _add_calls(trial, path, [path], [None] * len(_TOTALS), agent.get("model_name"), tally)
    return trial


def _add_calls(
    trial: Trial, where: Path, paths: list[Path], totals: list[Any], model: str | None, tally: Tally
) -> None:
    steps, finals = list[atif.Step](), []
    for path in paths:
        try:
            trajectory = atif.load(path)
        except UnreadableError as error:
            tally.warn("partial_log", where, f"its totals are taken for its steps ({error})")
            continue
        steps += atif.steps_of(path, trajectory, tally)
        finals.append(trajectory.get("final_metrics") or {})
    stated = [_sum(final.get(name) for final in finals) for name in _TOTALS]
    trial.tools = [
        (str(call["function_name"]), False) for step in steps for call in step.get("tool_calls") or ()
    ]
    steps = [step | {"model_name": step["model_name"] or model} for step in steps]
    trial.calls = [call for step in steps if (call := atif.call_of(step, trial.start))]
    whole = [own if own is not None else other for own, other in zip(totals, stated, strict=True)]
    if not trial.calls:
        trial.calls = [atif.call_with(model, trial.start, *whole)] if whole != [None] * len(whole) else []
        return
    summed = tokens(trial.calls)
    for claimed in dict.fromkeys((tuple(stated[:2]), tuple(totals[:2]))):
        if any(said is not None and said != found for said, found in zip(claimed, summed, strict=True)):
            message = "its totals ({} in, {} out) disagree with its steps ({}, {})".format(*claimed, *summed)
            tally.warn("totals_differ", where, f"{message}. The steps count")
            return
    if any(call.cost_usd is None for call in trial.calls):
        trial.cost_usd = atif.call_with(None, 0, *whole).cost_usd


def _scores(result: Mapping[str, Any], errors: list[Mapping[str, Any]]) -> Iterator[Score]:
    """Yields a trial's rewards.

    Their source is unknown, since a verifier is any script and may ask a model.
    """
    rewards = (result.get("verifier_result") or {}).get("rewards") or {}
    kinds = [str(error["exception_type"]) for error in errors]
    spoilt = [kind for kind, error in zip(kinds, errors, strict=True) if not _keeps_its_reward(kind, error)]
    for name, reward in (rewards or ({"reward": 0} if errors else {})).items():
        error = spoilt[0] if spoilt else None if math.isfinite(reward) else "unscored"
        yield Score(
            name=name,
            value=None if error else float(reward),
            error=error,
            grader="verifier",
            revision=str(result.get("task_checksum") or "")[:12] or None,
            reason=kinds[0] if kinds and reward != 1 else None,
        )


def _keeps_its_reward(kind: str, error: Mapping[str, Any]) -> bool:
    return bool((error.get("policy") or {}).get("has_valid_reward", not _INFRASTRUCTURE.fullmatch(kind)))


def _sum(amounts: Iterable[Any]) -> Any:
    known = [amount for amount in amounts if amount is not None]
    if any(isinstance(amount, str) for amount in known):
        raise ValueError("a total is in quotes")
    return sum(known) if known else None
