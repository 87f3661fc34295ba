"""The tool loop. Every step is stored before it runs, so another worker can continue from any point."""

from abc import ABC, abstractmethod
from typing import Any
from uuid import UUID, uuid4

from functions.companion import lookups, prompts, results, tool_selection
from functions.companion.adapters.mcp_tools import McpTools
from functions.companion.adapters.session import StoredSession
from functions.companion.ports import (
    Model,
    ModelAbilities,
    ModelFailed,
    ModelReply,
    Tool,
    ToolCall,
    ToolsNotSupported,
)
from functions.conversations.chat import citations
from functions.conversations.chat.models import CitableSource, Step, TurnAssignment
from shared.domain.models import TITLE_LENGTH, one_line

_MAX_ROUNDS = 12
_MAX_CALLS = 8
_MAX_FAILURES = 3
_MAX_UNPROMPTED = 8

_HITS = 5
_DEFAULT_PROMPT_LENGTH = 18_000
_EXPLANATIONS = ("reason", "purpose")
_CUT_OFF = (
    "Void was restarted during this call, which may or may not have taken effect. It was not repeated. Tell the "
    "owner to look under Review."
)


class TurnLoop(ABC):
    """A turn's lookups, steps, limits and ending, whoever asks the model."""

    def __init__(self, work: TurnAssignment, tools: McpTools, session: StoredSession) -> None:
        self._work, self._tools, self._session = work, tools, session
        self._steps = list(work.turn.steps)
        self._sources = list(work.turn.sources)
        self._offered: dict[str, Tool] = {}
        self._abilities = ModelAbilities(_DEFAULT_PROMPT_LENGTH, calls_tools=False)

    async def run(self) -> None:
        self._offered = {tool.name: tool for tool in await self._tools.list_tools()}
        if not self._steps:
            calls = lookups.initial_tool_calls(self._work)
            self._add_steps([queued_step(0, call) for call in calls if call.tool in self._offered])
        try:
            await self._run_rounds()
        except ModelFailed as failure:
            await self._run_pending_calls(only_lookups=True)
            self._session.finish_turn("failed", _fallback_answer(str(failure), self._sources), str(failure))

    @abstractmethod
    async def _run_rounds(self) -> None:
        """Ask the model until the turn is finished, or raise `ModelFailed`."""

    @property
    def _round_count(self) -> int:
        return max((step.round for step in self._steps), default=0)

    def _limit_notice(self) -> str | None:
        failed = [
            all(step.status != "done" for step in self._steps if step.round == number and step.kind == "tool")
            for number in range(1, self._round_count + 1)
        ]
        if failed[-_MAX_FAILURES:] == [True] * _MAX_FAILURES:
            return f"Its tool calls failed {_MAX_FAILURES} times in a row, so it had to stop."
        if self._round_count >= _MAX_ROUNDS:
            return f"It reached the limit of {_MAX_ROUNDS} steps. Write again to have it go on."
        if self._work.unprompted >= _MAX_UNPROMPTED:
            return f"It has resumed {_MAX_UNPROMPTED} times by itself. Write again to have it go on."
        return None

    def _finish_with_answer(self, reply: ModelReply, limit: str | None) -> None:
        if not reply.text.strip():
            raise ModelFailed(
                limit or "The model ended without an answer. Ask again, or choose another model."
            )
        notice = limit or ("The answer was cut off at the model's limit." if reply.cut_short else None)
        self._session.finish_turn("done", citations.link_citations(reply.text, self._sources), notice)

    def _finish_with_plan(self, reply: ModelReply, plan: list[str]) -> None:
        """End the turn with a plan, and ignore the reply's other calls: nothing runs before the owner agrees."""
        number = self._round_count + 1
        said = citations.link_citations(reply.text.strip(), self._sources) or "Here is my plan."
        steps = [Step(id=uuid4(), round=number, kind="plan", text=text, status="waiting") for text in plan]
        listed = "\n".join(f"{index}. {text}" for index, text in enumerate(plan, 1))
        said_step = Step(id=uuid4(), round=number, kind="said", text=said, status="done")
        self._session.finish_turn("done", f"{said}\n\n{listed}", steps=[said_step, *steps])

    def _add_steps(self, steps: list[Step]) -> None:
        self._steps += steps
        self._session.save_steps(steps, self._sources)

    async def _run_pending_calls(self, *, only_lookups: bool = False) -> None:
        for step in self._steps:
            if step.status in ("queued", "running") and not (only_lookups and step.round):
                await self._run_tool_call(step)

    async def _run_tool_call(self, step: Step) -> None:
        tool = self._tool_for_step(step)
        if step.status == "running" and not (tool and tool.only_reads):
            return self._update_step(step, status="unknown", text=_CUT_OFF)
        if step.tool == tool_selection.MORE and step.arguments.get("name") in list(self._offered):
            return self._update_step(step, status="done", text="You can call it now.")
        if tool is None or (not tool.only_reads and self._is_repeated_call(step)):
            return self._update_step(step, status="failed", text=self._refusal_message(step, tool))
        self._update_step(step, status="running")
        length = prompts.max_result_length(self._abilities.room)
        result = await self._tools.call_tool(ToolCall(tool.name, _arguments_with_limit(tool, step, length)))
        if result.error is not None:
            error = results.truncate_middle(result.error, length)
            return self._update_step(step, status="failed", text=error)
        is_first_search = step.round == 0 and tool.name == tool_selection.SEARCH
        data = _without_chats(result.data) if is_first_search else result.data
        return self._store_result(step, tool, data)

    def _store_result(self, step: Step, tool: Tool, data: dict[str, Any]) -> None:
        length = prompts.max_result_length(self._abilities.room)
        text = results.render_result(step.model_copy(update={"tool": tool.name}), data, self._sources, length)
        awaited = {} if tool.only_reads else results.awaited_fields(data)
        return self._update_step(
            step, results.finished_execution_id(data), status="done", text=text, **awaited
        )

    def _update_step(self, step: Step, seen_execution: UUID | None = None, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(step, name, value)
        self._session.save_steps([step], self._sources, seen_execution)

    def _is_repeated_call(self, step: Step) -> bool:
        """Report whether a call repeats the latest change, or one whose outcome is still open.

        An older command may run again, to see what a change did.
        """
        made = [
            it
            for it in self._steps
            if it.status in ("done", "unknown") and (tool := self._tool_for_step(it)) and not tool.only_reads
        ]
        open_ones = [it for it in made if it.awaits or it.status == "unknown"]
        return any(_call_identity(it) == _call_identity(step) for it in [*open_ones, *made[-1:]])

    def _tool_for_step(self, step: Step) -> Tool | None:
        return self._offered.get(step.tool.replace(".", "_"))

    def _refusal_message(self, step: Step, tool: Tool | None) -> str:
        if tool:
            return "You have made this call already, and it was not repeated."
        if step.tool == tool_selection.PLAN.name:
            return f"steps: should be a list of 1 to {tool_selection.MAX_PLAN_STEPS} sentences"
        return f"There is no such tool. Yours are: {', '.join(self._offered)}."


class ToolLoop(TurnLoop):
    """Asks a model, runs the calls in its reply, and asks again."""

    def __init__(self, work: TurnAssignment, model: Model, tools: McpTools, session: StoredSession) -> None:
        super().__init__(work, tools, session)
        self._model = model

    async def _run_rounds(self) -> None:
        self._abilities = await self._model.fetch_abilities()
        while True:
            await self._run_pending_calls()
            limit = self._limit_notice()
            may_call = self._abilities.calls_tools and not limit
            tools = list(self._offered.values())
            prompt = prompts.build_prompt(self._work, self._steps, self._abilities, tools, may_call=may_call)
            try:
                reply = await self._model.generate_reply(prompt, self._session.append_text)
            except ToolsNotSupported:
                if not self._abilities.calls_tools:
                    raise
                self._abilities = ModelAbilities(self._abilities.room, calls_tools=False)
                continue
            if not (reply.calls and may_call):
                return self._finish_with_answer(reply, limit)
            if plan := proposed_plan(reply):
                return self._finish_with_plan(reply, plan)
            self._add_round(reply)

    def _add_round(self, reply: ModelReply) -> None:
        number, text = self._round_count + 1, citations.link_citations(reply.text.strip(), self._sources)
        said = Step(id=uuid4(), round=number, kind="said", text=text, arguments=reply.raw, status="done")
        calls = [queued_step(number, call) for call in reply.calls]
        for step in calls[_MAX_CALLS:]:
            step.status, step.text = "failed", f"Make at most {_MAX_CALLS} calls at once."
        self._add_steps([said, *calls])


def queued_step(number: int, call: ToolCall) -> Step:
    return Step(
        id=uuid4(), round=number, kind="tool", tool=call.tool, arguments=call.arguments, status="queued"
    )


def _call_identity(step: Step) -> object:
    given = {name: it for name, it in step.arguments.items() if name not in _EXPLANATIONS and it is not None}
    return step.tool.replace(".", "_"), given


def _arguments_with_limit(tool: Tool, step: Step, length: int) -> dict[str, Any]:
    """Return a call's arguments with a limit that the model can read. The tool then says how to get the rest."""
    if tool.name == tool_selection.SEARCH:
        return {"limit": 3 * _HITS if step.round == 0 else _HITS, **step.arguments}
    if tool.name == tool_selection.READ:
        asked, most = step.arguments.get("limit"), length * 2 // 3
        return step.arguments | {"limit": min(asked, most) if isinstance(asked, int) else most}
    return step.arguments


def _without_chats(found: dict[str, Any]) -> dict[str, Any]:
    """Drop conversations from search results, since the best match for a question is the chat that asked it."""
    return {"items": [hit for hit in found["items"] if hit["type"] != "conversation"][:_HITS]}


def proposed_plan(reply: ModelReply) -> list[str]:
    for call in reply.calls:
        steps = call.arguments.get("steps")
        if call.tool != tool_selection.PLAN.name or not isinstance(steps, list):
            continue
        are_texts = all(isinstance(it, str) and it.strip() for it in steps)
        if are_texts and len(steps) <= tool_selection.MAX_PLAN_STEPS:
            return [one_line(text)[:TITLE_LENGTH] for text in steps]
    return []


def _fallback_answer(cause: str, sources: list[CitableSource]) -> str:
    passages = [
        f"{citations.link_citations(f'[{it.number}]', sources)} {it.title}\n\n> {one_line(it.text)}"
        for it in sources[:_HITS]
    ]
    return "\n\n".join([cause, *(["These passages match best:", *passages] if passages else [])])
