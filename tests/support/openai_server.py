"""A server on loopback with OpenAI's API, in the dialect that vLLM, OpenRouter or LM Studio documents."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.ollama import bag_of_words
from tests.support.scripted_model import BREAK_OFF, Refusal, ScriptedModel, Thought

_LISTS = {
    "vllm": {"/v1/models": {"data": [{"id": "qwen", "owned_by": "vllm", "max_model_len": 32768}]}},
    "openrouter": {
        "/v1/models": {
            "data": [
                {"id": "qwen", "context_length": 262144, "supported_parameters": ["tools", "reasoning"]},
                {"id": "plain", "context_length": 8192, "supported_parameters": ["temperature"]},
            ]
        },
        "/v1/embeddings/models": {"data": [{"id": "voyage", "context_length": 512}]},
    },
    "lm_studio": {
        "/v1/models": {"data": [{"id": it, "owned_by": "organization_owner"} for it in ("qwen", "arctic")]},
        "/api/v1/models": {
            "models": [
                {"type": "embedding", "key": "arctic", "loaded_instances": []},
                {
                    "type": "llm",
                    "key": "qwen",
                    "max_context_length": 262144,
                    "loaded_instances": [{"id": "qwen", "config": {"context_length": 16384}}],
                },
            ]
        },
    },
}


class OpenAiServer(ScriptedModel):
    """It is scripted as `ScriptedModel` is. A `Refusal` among a reply's parts comes in the middle of the stream."""

    def __init__(self, dialect="vllm", key=None):
        self.dialect, self.key, self.lists = dialect, key, json.loads(json.dumps(_LISTS[dialect]))
        self.requests, self.authorizations, self.embedded, self._replies = [], [], [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        model = self.server.model
        if not self._is_admitted():
            return None
        if self.path in model.lists:
            return self._send(200, model.lists[self.path])
        if model.dialect == "lm_studio":
            return self._send(200, {"error": f"Unexpected endpoint or method. (GET {self.path})"})
        return self._send(404, {"detail": "Not Found"})

    def do_POST(self):
        model, request = self.server.model, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self._is_admitted():
            return None
        if self.path == "/v1/embeddings":
            model.embedded += request["input"]
            # Neither the order nor a length of 1 is promised.
            vectors = [[3 * value for value in bag_of_words(text)] for text in request["input"]]
            return self._send(
                200, {"data": [{"index": n, "embedding": it} for n, it in enumerate(vectors)][::-1]}
            )
        reply = model.next_reply(request)
        if isinstance(reply, Refusal):
            return self._send(reply.status, {"error": {"code": reply.status, "message": reply.message}})
        if not request.get("stream"):
            return self._send(200, {"choices": [{"message": {"content": reply[0]}, "finish_reason": "stop"}]})
        return self._send(200, _as_events(reply, model.dialect), "text/event-stream")

    def _is_admitted(self):
        model, sent = self.server.model, self.headers["Authorization"]
        model.authorizations.append(sent)
        if model.key and sent != f"Bearer {model.key}":
            return self._send(401, {"error": "Unauthorized"})
        return True

    def _send(self, status, body, content_type="application/json"):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            for piece in [json.dumps(body)] if isinstance(body, dict) else body:
                self.wfile.write(piece.encode())


def _as_events(parts, dialect):
    def event(finish_reason=None, error=None, **delta):
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}
        return f"data: {json.dumps(chunk | ({'error': error} if error else {}), ensure_ascii=False)}\n\n"

    yield ": OPENROUTER PROCESSING\n\n" if dialect == "openrouter" else event(role="assistant", content=None)
    calls = []
    for part in parts:
        if part is BREAK_OFF:
            return
        if isinstance(part, Refusal):
            yield event("error", {"code": "server_error", "message": part.message}, content="")
            return
        if isinstance(part, Thought) and dialect == "openrouter":
            for piece in ({"text": part[:3]}, {"text": part[3:]}, {"signature": "signed"}):
                detail = {"type": "reasoning.text", "index": 0} | piece
                yield event(reasoning=piece.get("text"), reasoning_details=[detail])
        elif isinstance(part, str):
            yield event(**{"reasoning_content" if isinstance(part, Thought) else "content": part})
        else:
            index, given = len(calls), part["arguments"].get("as_text") or json.dumps(part["arguments"])
            calls.append(part)
            head = {
                "index": index,
                "id": f"id-{index}",
                "type": "function",
                "function": {"name": part["name"]},
            }
            yield event(tool_calls=[head])
            for piece in (given[:5], given[5:]):
                yield event(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    yield event("tool_calls" if calls else "stop")
    yield 'data: {"choices": [], "usage": {"total_tokens": 2}}\n\ndata: [DONE]\n\n'
