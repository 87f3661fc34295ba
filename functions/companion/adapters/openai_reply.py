"""Puts a reply together from the events that an OpenAI-compatible server streams."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from functions.companion.ports import Json, ModelFailed, ModelReply, ToolCall

# llama.cpp and LM Studio use the first. OpenRouter and Ollama use the second, and vLLM has used both.
_THINKING_FIELDS = ("reasoning_content", "reasoning")
# A server without a parser for thoughts leaves them in the answer.
_INLINE_THOUGHT = re.compile(r"\A\s*<think>.*?(</think>\s*|\Z)", re.S)


@dataclass
class _Call:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""

    def as_tool_call(self) -> ToolCall:
        try:
            arguments = json.loads(self.arguments.strip() or "{}")
        except ValueError:
            arguments = None
        # No tool has this argument, so the call is refused and the model is told.
        return ToolCall(
            self.name, arguments if isinstance(arguments, dict) else {"not_a_json_object": self.arguments}
        )


class StreamedReply:
    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._text = self._thoughts = self._thinking_field = self._finish_reason = ""
        self._calls: list[_Call] = []
        self._details: list[Json] = []

    def add(self, event: Json) -> None:
        for choice in event.get("choices") or []:
            # A server that does not stream gives the whole message at once.
            delta = choice.get("delta") or choice.get("message") or {}
            self._add_words(delta)
            for part in delta.get("tool_calls") or []:
                self._add_call_part(part)
            for part in delta.get("reasoning_details") or []:
                self._add_reasoning_detail(part)
            self._finish_reason = choice.get("finish_reason") or self._finish_reason

    def finish(self) -> ModelReply:
        if self._finish_reason in ("", "error"):
            raise ModelFailed("The model's answer broke off before its end. Ask again.")
        cut_short = self._finish_reason == "length"
        # A call that was cut off has only some of its arguments.
        calls = [] if cut_short else self._calls
        raw = {
            "call_ids": [call.id for call in calls],
            "thinking": self._thoughts,
            "thinking_field": self._thinking_field,
            "reasoning_details": self._details,
        }
        return ModelReply(
            _INLINE_THOUGHT.sub("", self._text),
            [call.as_tool_call() for call in calls],
            {name: value for name, value in raw.items() if value},
            cut_short,
        )

    def _add_words(self, delta: Json) -> None:
        """Thoughts are shown while they are written, and are no part of the answer."""
        if field := next((name for name in _THINKING_FIELDS if delta.get(name)), None):
            self._on_text(delta[field] if self._thoughts else f"Thinking: {delta[field]}")
            self._thoughts, self._thinking_field = self._thoughts + delta[field], field
        if piece := delta.get("content"):
            self._on_text(f"\n\n{piece}" if self._thoughts and not self._text else piece)
            self._text += piece

    def _add_call_part(self, part: Json) -> None:
        index, id_, function = part.get("index"), part.get("id") or "", part.get("function") or {}
        call = next((it for it in reversed(self._calls) if it.index == index), None)
        # Some servers give every call the same index, or none.
        if call is None or (function.get("name") and id_ not in ("", call.id)):
            self._calls.append(call := _Call(index, id_))
        call.name = call.name or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)

    def _add_reasoning_detail(self, part: Json) -> None:
        """Join the pieces of one of OpenRouter's blocks of thought. Its signature comes in the last."""
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(part.get("type", ""))
        last = self._details[-1] if self._details else {}
        if field and all(last.get(name) == part.get(name) for name in ("type", "index")):
            joined = (last.get(field) or "") + (part.get(field) or "")
            last |= {name: value for name, value in part.items() if value} | {field: joined}
        else:
            self._details.append(dict(part))
