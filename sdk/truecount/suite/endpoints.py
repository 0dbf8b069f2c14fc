"""The user's own HTTP endpoints: a chat model as the agent or the user, and a sandbox."""

import json
import os
import uuid
from collections.abc import Callable
from typing import Any

import httpx

from truecount.client.connection import json_of
from truecount.suite.interface import InfrastructureError, Tool, ToolError, Turn

ATTEMPTS = 3
Wait = Callable[[float], None]


class RefusedError(Exception):
    """The request itself was wrong."""


class Endpoint:
    """It has no timeout, since the trial has one."""

    def __init__(self, url: str, key_variable: str, headers: dict[str, str] | None = None) -> None:
        self._url = httpx.URL(url)
        self._key = os.environ.get(key_variable, "").strip()
        self._http = httpx.Client(
            headers=(headers or {}) | ({"authorization": f"Bearer {self._key}"} if self._key else {}),
            timeout=httpx.Timeout(None, connect=10),
            trust_env=self._url.host
            not in ("localhost", "127.0.0.1", "::1"),  # a proxy cannot reach loopback
        )

    def post(self, path: str, body: object, wait: Wait | None = None) -> Any:
        """With a way to `wait`, it tries again while the server is busy."""
        url = self._url.copy_with(path=self._url.path.rstrip("/").removesuffix(path) + path)
        for attempt in range(1, ATTEMPTS + 1):
            try:
                response = self._http.post(
                    url, content=json.dumps(body), headers={"content-type": "application/json"}
                )
            except httpx.TransportError as error:
                raise InfrastructureError(f"{url.host} gave no answer: {error}") from None
            is_busy = response.status_code == 429 or response.is_server_error
            if not (is_busy and wait) or attempt == ATTEMPTS:
                break
            asked = response.headers.get("retry-after", "")
            wait(min(int(asked), 30) if asked.isdecimal() else attempt)
        if not response.is_success:
            text = response.text.replace(self._key, "[key]") if self._key else response.text
            is_callers_fault = response.status_code in (400, 413, 422)
            message = f"{url.path} answered {response.status_code}: {' '.join(text.split())[:200]}"
            raise RefusedError(message) if is_callers_fault else InfrastructureError(message)
        return json_of(response)


class ChatModel:
    """OpenAI's chat completions."""

    def __init__(self, endpoint: Endpoint, model: str | None, wait: Wait) -> None:
        self._endpoint = endpoint
        self._model = model
        self._wait = wait

    def complete(self, turn: Turn, messages: list[dict[str, Any]]) -> dict[str, Any]:
        request: dict[str, Any] = {"messages": messages, "seed": turn.seed}
        if self._model:
            request["model"] = self._model
        if turn.tools:
            request["tools"] = [{"type": "function", "function": _function(tool)} for tool in turn.tools]
        match body := self._endpoint.post("/chat/completions", request, self._wait):
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                usage = body.get("usage") or {}
                billed = usage.get("cost") if isinstance(usage.get("cost"), int | float) else None
                turn.record_response(body, model=self._model, cost_usd=billed)
                if choice.get("finish_reason") == "error":  # a gateway's 200, sent before its provider failed
                    raise InfrastructureError("The provider failed during the completion.")
                return message
        raise InfrastructureError("The endpoint's answer is no chat completion.")

    def __call__(self, turn: Turn) -> str:
        """As an agent: it calls tools until it has something to say."""
        messages = turn.memory.setdefault("messages", turn.messages[:-1])
        messages.append(turn.messages[-1])
        while True:
            messages.append(message := self.complete(turn, messages))
            if not message.get("tool_calls"):
                return text_of(message)
            for call in message["tool_calls"]:
                observed = _observed(turn, call["function"])
                messages.append({"role": "tool", "tool_call_id": call.get("id"), "content": observed})


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _function(tool: Tool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}


def _observed(turn: Turn, function: dict[str, Any]) -> str:
    arguments: Any = function.get("arguments") or {}
    try:
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        arguments = None
    try:
        result = turn.execute(function["name"], arguments)
    except ToolError as error:
        return f"Error: {error}"
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


class Sandbox:
    """An environment over HTTP. Nothing is tried again, since an action may have taken effect."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.tools: list[Tool] = []
        self._endpoint = endpoint
        self._session = uuid.uuid4().hex

    def reset(self, state: Any, seed: int) -> None:
        self.tools = [
            Tool(**tool) for tool in (self._post("/reset", state=state, seed=seed) or {}).get("tools", ())
        ]

    def execute(self, tool: str, arguments: dict[str, Any]) -> Any:
        try:
            answer = self._post("/execute", tool=tool, arguments=arguments)
        except RefusedError as refusal:
            raise ToolError(str(refusal)) from None
        match answer:
            case {"error": error} if error:
                raise ToolError(error if isinstance(error, str) else json.dumps(error, ensure_ascii=False))
            case {"result": result}:
                return result
        raise RuntimeError("/execute must answer with a result or an error.")

    def state(self) -> Any:
        match self._post("/state"):
            case {"state": state}:
                return state
        raise RuntimeError("/state must answer with a state.")

    def _post(self, path: str, **body: object) -> Any:
        return self._endpoint.post(path, {"session": self._session, **body})
