"""A turn through Claude Code. The program calls Void's tools itself, and this stores what it does as steps."""

import json
import re
from contextlib import aclosing
from uuid import uuid4

from functions.companion import prompts, results
from functions.companion.adapters.mcp_tools import McpTools, endpoint_url
from functions.companion.adapters.session import StoredSession
from functions.companion.loop import TurnLoop, proposed_plan, queued_step
from functions.companion.ports import Json, ModelAbilities, ModelFailed, ModelReply, ToolCall
from functions.companion.tool_selection import PLAN
from functions.conversations.chat import citations
from functions.conversations.chat.models import Step, TurnAssignment
from shared.adapters import claude_code

_ROOM = 200_000
_PLAN = re.compile(r"<plan>(.*?)</plan>\s*\Z", re.S)
_LIST_MARK = re.compile(r"\A\s*(\d+[.)]|[-*])\s+")


class ProgramLoop(TurnLoop):
    def __init__(self, work: TurnAssignment, tools: McpTools, session: StoredSession) -> None:
        super().__init__(work, tools, session)
        self._abilities = ModelAbilities(_ROOM, calls_tools=True)
        self._calls: dict[str, Step] = {}
        self._numbers_by_url: dict[str, int] = {}
        self._reply_id = self._text = ""
        self._is_round_stored = False

    async def _run_rounds(self) -> None:
        await self._run_pending_calls()
        try:
            # The program cannot be told to stop calling tools. At a limit it is started again without them.
            limit = self._limit_notice()
            while (answer := await self._run_program(may_call=not limit)) is None:
                limit = self._limit_notice()
        except claude_code.ClaudeCodeFailed as failure:
            raise ModelFailed(failure.message) from failure
        answer = self._with_citation_numbers(answer)
        if (found := _PLAN.search(answer)) and not limit:
            steps = [_LIST_MARK.sub("", line) for line in found[1].splitlines() if line.strip()]
            reply = ModelReply(answer[: found.start()], [ToolCall(PLAN.name, {"steps": steps})])
            if plan := proposed_plan(reply):
                return self._finish_with_plan(reply, plan)
        return self._finish_with_answer(ModelReply(answer, []), limit)

    async def _run_program(self, *, may_call: bool) -> str | None:
        """Return the program's answer, or None if it has reached a limit."""
        system, prompt = prompts.build_program_prompt(self._work, self._steps, _ROOM, may_call=may_call)
        mcp = claude_code.McpAccess(endpoint_url(), self._work.token, self._tools_with_open_outcome())
        events = claude_code.stream_events(
            system, prompt, self._work.companion.model, mcp if may_call else None
        )
        async with aclosing(events):
            async for event in events:
                if event.get("type") == "result":
                    return str(event.get("result") or "")
                if (reply_id := _reply_id(event)) and reply_id != self._reply_id:
                    if may_call and self._limit_notice():
                        break
                    self._reply_id, self._text, self._is_round_stored = reply_id, "", False
                self._record_event(event)
        return None

    def _tools_with_open_outcome(self) -> list[str]:
        """Name the tools whose change must not be repeated after a restart. Void cannot refuse a single call."""
        return [
            tool.name
            for step in self._steps
            if (tool := self._tool_for_step(step))
            and not tool.only_reads
            and (step.awaits or step.status == "unknown")
        ]

    def _record_event(self, event: Json) -> None:
        if event.get("type") == "stream_event":
            self._session.append_text((event["event"].get("delta") or {}).get("text") or "")
        elif event.get("type") in ("assistant", "user") and isinstance(event["message"]["content"], list):
            for block in event["message"]["content"]:
                if block["type"] == "text" and event["type"] == "assistant":
                    self._text += block["text"]
                elif block["type"] == "tool_use":
                    self._record_call(block)
                elif block["type"] == "tool_result" and block["tool_use_id"] in self._calls:
                    self._record_result(self._calls.pop(block["tool_use_id"]), block)

    def _record_call(self, block: Json) -> None:
        """Store a call. Each block of a reply comes as an event of its own."""
        steps, number = [], self._round_count + (not self._is_round_stored)
        if not self._is_round_stored:
            text = citations.link_citations(self._with_citation_numbers(self._text.strip()), self._sources)
            steps.append(Step(id=uuid4(), round=number, kind="said", text=text, status="done"))
        call = ToolCall(block["name"].removeprefix(claude_code.TOOL_PREFIX), block["input"])
        step = self._calls[block["id"]] = queued_step(number, call)
        step.status, self._is_round_stored = "running", True
        self._add_steps([*steps, step])

    def _record_result(self, step: Step, block: Json) -> None:
        content = block.get("content") or ""
        text = content if isinstance(content, str) else "".join(it.get("text", "") for it in content)
        tool, data = self._tool_for_step(step), _parse_json_object(text)
        if block.get("is_error") or tool is None or data is None:
            # The program puts a note of its own in the place of a very long result.
            shown = results.truncate_middle(text, prompts.max_result_length(_ROOM))
            return self._update_step(step, status="failed" if block.get("is_error") else "done", text=shown)
        self._numbers_by_url |= results.citation_numbers_by_url(data, self._sources)
        return self._store_result(step, tool, data)

    def _with_citation_numbers(self, text: str) -> str:
        """The program's own results have no numbers, so it cites them by their URL."""
        for url, number in self._numbers_by_url.items():
            text = text.replace(f"[source]({url})", f"[{number}]")
        return text


def _reply_id(event: Json) -> str | None:
    inner = event["event"] if event.get("type") == "stream_event" else event
    return inner["message"].get("id") if inner.get("type") in ("message_start", "assistant") else None


def _parse_json_object(text: str) -> Json | None:
    try:
        data, _ = json.JSONDecoder().raw_decode(text)
    except ValueError:
        return None
    return data if isinstance(data, dict) else None
