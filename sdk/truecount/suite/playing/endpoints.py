"""The user's own HTTP endpoints: a chat model as the agent or the user, and a sandbox."""

import json
import os
import sys
import uuid
from collections.abc import Callable
from typing import Any, NoReturn

import httpx

from truecount.client.connection import json_of
from truecount.suite.interface import InfrastructureError, Tool, ToolError, Turn
from truecount.suite.playing import refusals

ATTEMPTS = 3
_COMPLETIONS = "/chat/completions"
# The finish reasons which mean that the provider cut a reply short, though its status was 200.
_CUT_SHORT: dict[str, refusals.Cause] = {
    "content_filter": "filter",
    "error": "passing",
    "insufficient_system_resource": "passing",
}
Wait = Callable[[float], None]


class RefusedError(Exception):
    """An endpoint answered with an error."""

    def __init__(self, message: str, status: int, body: str) -> None:
        super().__init__(message)
        self.status = status
        self.body = body

    def cause(self, *, is_ours: bool) -> refusals.Cause:
        return refusals.cause_of(self.status, self.body, is_ours=is_ours)


class Endpoint:
    """A user's HTTP endpoint. Replies have no timeout, since the trial has one."""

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
        """Posts JSON. If it is given a way to `wait`, it tries again while the server is busy."""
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
            if refusals.cause_of(response.status_code, response.text, is_ours=True) == "account":
                break
            asked = response.headers.get("retry-after", "")
            wait(min(int(asked), 30) if asked.isdecimal() else attempt)
        answer, status = json_of(response), response.status_code
        if response.is_success:
            match answer:
                case {"error": dict(stated)} if path == _COMPLETIONS and not answer.get("choices"):
                    # A gateway sends its 200 before its provider refuses.
                    status = refusals.status_stated(stated.get("code"))
                case _:
                    return answer
        text = response.text.replace(self._key, "[key]") if self._key else response.text
        raise RefusedError(f"{url.path} answered {status}: {' '.join(text.split())[:300]}", status, text)


class ChatModel:
    """A model behind OpenAI's chat API. A refusal that is not the agent's fault goes to `on_refusal`."""

    def __init__(
        self,
        endpoint: Endpoint,
        model: str | None,
        wait: Wait,
        on_refusal: Callable[[refusals.Refusal], None],
    ) -> None:
        self._endpoint = endpoint
        self._model = model
        self._wait = wait
        self._on_refusal = on_refusal
        self._takes_seed = True

    def complete(self, turn: Turn, messages: list[dict[str, Any]], *, is_ours: bool = True) -> dict[str, Any]:
        request: dict[str, Any] = {"messages": messages}
        if self._model:
            request["model"] = self._model
        if turn.tools:
            request["tools"] = [{"type": "function", "function": _function(tool)} for tool in turn.tools]
        try:
            body = self._post(request, turn.seed, is_ours)
        except RefusedError as error:
            if (cause := error.cause(is_ours=is_ours)) == "agent":
                raise
            self._refused(cause, str(error))
        match body:
            case {"choices": [dict(choice), *_]}:
                usage = body.get("usage") or {}
                billed = usage.get("cost") if isinstance(usage.get("cost"), int | float) else None
                turn.record_response(body, model=self._model, cost_usd=billed)
                # Gemini adds its own reason after a colon.
                if why := _CUT_SHORT.get(ending := str(choice.get("finish_reason")).partition(":")[0]):
                    self._refused(why, f"The provider cut the completion short: {ending}.")
                if isinstance(message := choice.get("message"), dict):
                    return message
        raise InfrastructureError("The endpoint's answer is no chat completion.")

    def _refused(self, cause: refusals.Cause, message: str) -> NoReturn:
        self._on_refusal(refusals.Refusal(cause, message))
        raise InfrastructureError(message) from None

    def _post(self, request: dict[str, Any], seed: int, is_ours: bool) -> Any:
        """Posts a request with the seed, and without it if that is refused: not every provider says why."""
        if not self._takes_seed:
            return self._endpoint.post(_COMPLETIONS, request, self._wait)
        try:
            return self._endpoint.post(_COMPLETIONS, request | {"seed": seed}, self._wait)
        except RefusedError as error:
            if error.status not in refusals.BAD_REQUEST or error.cause(is_ours=is_ours) != "request":
                raise
        body = self._endpoint.post(_COMPLETIONS, request, self._wait)
        self._takes_seed = False
        print(f"{self._model or 'The endpoint'} refuses a seed, so it is sent none.", file=sys.stderr)
        return body

    def __call__(self, turn: Turn) -> str:
        """Plays a turn as the agent, calling tools until the model has something to say."""
        is_ours = "messages" not in turn.memory
        messages = turn.memory.setdefault("messages", turn.messages[:-1])
        messages.append(turn.messages[-1])
        while True:
            messages.append(message := self.complete(turn, messages, is_ours=is_ours))
            is_ours = False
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
            if refusal.status not in refusals.BAD_REQUEST:
                raise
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
