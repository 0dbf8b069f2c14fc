"""An exported task, as Inspect runs it: its model is the agent, with our tools, user and grading."""

import json
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

from truecount.extras import needs
from truecount.suite import grading
from truecount.suite.cases import case_files
from truecount.suite.interface import Tool, ToolError
from truecount.suite.playing import loading, users
from truecount.suite.playing.episode import Ended, Episode, Event

with needs("inspect"):
    from inspect_ai import Task
    from inspect_ai import tool as tools
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
    from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver

_MESSAGES: dict[str, Any] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


def build(folder: Path) -> Task:
    """Builds the task that `truecount export inspect` wrote. Exported files call this, so it is public."""
    exported = json.loads((folder / "export.json").read_bytes())
    with chdir(folder / exported["suite_from"] if exported["suite"] else folder):
        suite, layer = loading.suite_at(exported["suite"]), exported["layer"]
    by_id = {case.id: case for case in case_files.load(folder / "cases" / name for name in exported["cases"])}

    @solver(name="truecount_episode")
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            given, events = by_id[str(state.sample_id)].given, list[Event]()
            episode = Episode(given, suite.tools, users.scripted(given.get("user", {})), events.append)
            try:
                with suppress(Ended):
                    if layer == "interactive" and suite.environment:
                        episode.enter(suite.environment, by_id[str(state.sample_id)].seed(0, state.epoch))
                    state.tools = [_tool(episode, tool) for tool in episode.tools]
                    await _converse(episode, state, generate)
            except Exception:
                events.append({"fault": ["step_limit", "Inspect stopped it"]})
                raise
            finally:
                state.store.set("truecount_events", events)
            return state

        return solve

    @scorer(metrics=[accuracy(), stderr()], name=grading.EVALUATIONS[layer].replace(".", "_"))
    def grade() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            trajectory, faults = grading.judge(
                by_id[str(state.sample_id)], suite, state.store.get("truecount_events")
            )
            why = "; ".join(f"{kind}: {detail}" for kind, detail in faults)
            if grading.outcome_of(faults) == "error":
                raise RuntimeError(why)
            return Score(value=INCORRECT if faults else CORRECT, answer=trajectory.answer, explanation=why)

        return score

    samples = [
        Sample(
            id=id,
            input=[
                _MESSAGES[message["role"]](content=message["content"])
                for message in case_files.messages_of(case.data)
            ],
            metadata={"truecount_case": id},
        )
        for id, case in by_id.items()
    ]
    return Task(dataset=samples, solver=play(), scorer=grade(), fail_on_error=False)


async def _converse(episode: Episode, state: TaskState, generate: Generate) -> None:
    while True:
        await generate(state, tool_calls="single")
        if not state.output.message.tool_calls:
            if not episode.reply(state.output.completion):
                return
            state.messages.append(ChatMessageUser(content=episode.messages[-1]["content"]))
            continue
        # Inspect itself refuses an unknown tool, or bad arguments. The episode must hear of it.
        results = {getattr(message, "tool_call_id", None): message for message in state.messages}
        for call in state.output.message.tool_calls:
            if getattr(getattr(results.get(call.id), "error", None), "type", "") == "parsing":
                with suppress(ToolError):
                    episode.execute(call.function, call.arguments)
        if episode.ended:
            return


def _tool(episode: Episode, tool: Tool) -> tools.Tool:
    async def execute(**kwargs: Any) -> str:
        try:
            result = episode.execute(tool.name, kwargs)
        except ToolError as error:
            raise tools.ToolError(str(error)) from None
        except Ended:
            raise tools.ToolError("The trial has ended.") from None
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)

    # Inspect wants every parameter described.
    described = {
        name: {"description": name, **schema}
        for name, schema in tool.parameters.get("properties", {}).items()
    }
    parameters = tools.ToolParams(
        **{"additionalProperties": True, **tool.parameters, "properties": described}
    )
    return tools.ToolDef(
        execute, tool.name, tool.description or tool.name, parameters, parallel=False
    ).as_tool()
