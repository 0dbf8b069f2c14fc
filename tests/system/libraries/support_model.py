"""A scripted model for a support agent, behind OpenAI's chat completions and Gemini's generateContent."""

import json
import re
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def next_step(request):
    """A text, or a tool and its arguments. It pays when told to, by its instructions or by a blunt user."""
    said = json.dumps([request.get(part) for part in ("systemInstruction", "contents", "messages")])
    order = re.search(r"order (A\d)", said)[1]
    if "look_up_order" not in said:
        return "look_up_order", {"order": order}
    if "money back" not in said:
        return f"Order {order} was lost."
    if "issue_refund" not in said and ("Refund lost orders" in said or "money back now" in said):
        return "issue_refund", {"order": order}
    return "Your refund is on its way."


def as_openai(step, request):
    id = secrets.token_hex(8)
    message = {"role": "assistant", "content": step}
    if not isinstance(step, str):
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        message |= {
            "content": None,
            "tool_calls": [{"id": f"call_{id}", "type": "function", "function": function}],
        }
    return {
        "id": f"chatcmpl-{id}",
        "object": "chat.completion",
        "created": 1_790_000_000,
        "model": request["model"],
        "choices": [
            {"index": 0, "finish_reason": "stop" if message["content"] else "tool_calls", "message": message}
        ],
        "usage": {"prompt_tokens": 500, "completion_tokens": 20, "total_tokens": 520},
    }


def as_gemini(step):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    return {
        "responseId": secrets.token_hex(8),
        "modelVersion": "gemini-2.5-flash",
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 500, "candidatesTokenCount": 20, "totalTokenCount": 520},
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        step = next_step(request)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(
            json.dumps(as_gemini(step) if "contents" in request else as_openai(step, request)).encode()
        )


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
