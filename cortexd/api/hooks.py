"""The hook door: Claude Code's and Codex's events in, context or a stop out. It never allows or rewrites a call."""

import asyncio
import json
import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cortex_client.errors import CortexError
from cortexd.api.channel import Channel, Hello
from cortexd.context import provisional
from cortexd.context.advice import Advice, Moment, Said
from cortexd.context.brief import Occasion
from cortexd.core.database import now
from cortexd.core.queue import Queue
from cortexd.core.redaction import redact
from cortexd.core.text import storable
from cortexd.history.agents import claude_code, codex
from cortexd.history.model import Step
from cortexd.history.watcher import Watcher

_AGENTS = (claude_code.AGENT, codex.AGENT)
_POSTING_EVENTS = ("SessionStart", "SubagentStart", "Stop", "SubagentStop", "PreCompact", "SessionEnd")
_REDACTED_IN_PLACE = 2000
_PROMPT_READ = 8000


class _Event(Struct):
    hook_event_name: str
    session_id: str = ""
    cwd: str = ""
    transcript_path: str | None = None
    agent_transcript_path: str | None = None
    agent_id: str | None = None
    source: Any = None
    prompt: Any = None
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    tool_response: Any = None
    error: Any = None
    is_interrupt: bool | None = None


class Hooks:
    def __init__(self, advice: Advice, watcher: Watcher, queues: list[Queue]) -> None:
        self._advice, self._watcher, self._queues = advice, watcher, queues

    async def serve(self, channel: Channel, hello: Hello) -> None:
        event = _event(await channel.reader.readexactly(hello.size))
        if hello.agent not in _AGENTS:
            raise CortexError(f"unknown agent {hello.agent!r}; expected {' or '.join(_AGENTS)}")
        # Posting does not wait for the answer, nor the answer for the disk. It goes on if the hook has left.
        posting = asyncio.create_task(self._post(event))
        try:
            channel.welcome()
            if (said := await self._said(hello.agent, event, channel.has_left)).text:
                stop = {"permissionDecision": "deny", "permissionDecisionReason": said.text}
                answer = {"hookEventName": event.hook_event_name} | (
                    stop if said.stops else {"additionalContext": said.text}
                )
                channel.send(json.dumps({"hookSpecificOutput": answer}).encode() + b"\n")
        finally:
            await posting

    async def _post(self, event: _Event) -> None:
        if event.hook_event_name in _POSTING_EVENTS:
            for path in filter(None, (event.transcript_path, event.agent_transcript_path)):
                await self._watcher.post(path)

    async def _said(self, agent: str, event: _Event, has_left: Callable[[], bool]) -> Said:
        if not event.cwd:
            return Said()
        thread = f"{event.session_id}/{event.agent_id}" if event.agent_id else event.session_id
        moment = Moment(event.session_id, redact(thread), event.cwd, now(), _own_transcript(agent, event), has_left)
        match event.hook_event_name, event.tool_name, event.tool_input:
            case "SessionStart" | "SubagentStart" as name, _, _:
                await asyncio.sleep(0)  # Lets this event's transcript be posted first.
                await self._watcher.caught_up(self._queues, patient=name == "SessionStart")
                occasion: Occasion = "continuation" if event.source in ("compact", "resume") else "start"
                occasion = "subagent" if name == "SubagentStart" else occasion
                return await self._advice.at_start(moment, occasion, is_new_context=event.source != "resume")
            case "UserPromptSubmit", _, _ if isinstance(event.prompt, str):
                return await self._advice.at_prompt(moment, claude_code.typed(storable(event.prompt[:_PROMPT_READ])))
            case "PreToolUse", "Bash", {"command": str(command)}:
                is_short = len(command) <= _REDACTED_IN_PLACE
                line = (
                    provisional.command_line(command)
                    if is_short
                    else await asyncio.to_thread(provisional.command_line, command)
                )
                return await self._advice.before(moment, line)
            case "PostToolUse" | "PostToolUseFailure", _, _:
                if step := await asyncio.to_thread(_step, agent, moment, event):
                    return await self._advice.after(moment, step)
        return Said()


def _event(payload: bytes) -> _Event:
    try:
        event = msgspec.convert(json.loads(payload.decode("utf-8-sig", "replace")), _Event)
    except (ValueError, RecursionError) as error:
        raise CortexError(f"the event cannot be read: {error}") from None
    if re.search("[\0\ud800-\udfff]", event.session_id + event.cwd + (event.agent_id or "")):
        raise CortexError("the event's session_id or cwd has characters that are not text")
    return event


def _own_transcript(agent: str, event: _Event) -> str:
    """In a subagent, Claude Code still names the parent's."""
    path = event.transcript_path or ""
    is_parents = agent == claude_code.AGENT and event.agent_id
    return f"{path.removesuffix('.jsonl')}/subagents/agent-{event.agent_id}.jsonl" if is_parents else path


def _step(agent: str, moment: Moment, event: _Event) -> Step | None:
    match event.tool_name, event.tool_input, event.error, event.tool_response:
        case _ if event.is_interrupt:
            return None
        case "Bash", {"command": str(command)}, str(error), _:
            code, output = claude_code.exit_code_and_output(error)
            return replace(provisional.of_command(moment, command, "failed", output), exit_code=code)
        case "Bash", {"command": str(command)}, _, {"stdout": str(output), **rest} if not claude_code.is_unfinished(
            rest
        ):
            return provisional.of_command(moment, command, "ok", f"{output}\n{rest.get('stderr') or ''}")
        case "Bash", {"command": str(command)}, _, str(output) if agent == codex.AGENT:
            code = codex.exit_code_of(event.transcript_path or "", event.tool_use_id)
            return replace(provisional.of_command(moment, command, codex.status_of(code), output), exit_code=code)
        case tool, given, str(error), _ if tool != "Bash":
            return provisional.of_failed_call(moment, tool, given, error)
    return None
