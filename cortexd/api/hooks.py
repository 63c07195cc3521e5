"""The hook door: Claude Code's and Codex's events in, context out. It never allows, denies or rewrites a call."""

import asyncio
import json
import re
from typing import Any

import msgspec
from msgspec import Struct

from cortex_client.errors import CortexError
from cortexd.api.channel import Channel, Hello
from cortexd.context.advice import Advice, Run
from cortexd.history.agents import claude_code, codex
from cortexd.history.watcher import Watcher

_AGENTS = (claude_code.AGENT, codex.AGENT)
_POSTING_EVENTS = ("SessionStart", "Stop", "SubagentStop", "PreCompact", "SessionEnd")


class _Event(Struct):
    hook_event_name: str
    session_id: str = ""
    cwd: str = ""
    transcript_path: str | None = None
    agent_transcript_path: str | None = None
    source: Any = None
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    tool_response: Any = None
    error: Any = None
    is_interrupt: bool | None = None


class Hooks:
    def __init__(self, advice: Advice, watcher: Watcher) -> None:
        self._advice, self._watcher = advice, watcher

    async def serve(self, channel: Channel, hello: Hello) -> None:
        event = _event(await channel.reader.readexactly(hello.size))
        if hello.agent not in _AGENTS:
            raise CortexError(f"unknown agent {hello.agent!r}; expected {' or '.join(_AGENTS)}")
        # Posting does not wait for the answer, nor the answer for the disk. It goes on if the hook has left.
        posting = asyncio.create_task(self._post(event))
        try:
            channel.welcome()
            if context := await self._context(hello.agent, event):
                answer = {"hookSpecificOutput": {"hookEventName": event.hook_event_name, "additionalContext": context}}
                channel.send(json.dumps(answer).encode() + b"\n")
        finally:
            await posting

    async def _post(self, event: _Event) -> None:
        if event.hook_event_name in _POSTING_EVENTS:
            for path in filter(None, (event.transcript_path, event.agent_transcript_path)):
                await self._watcher.post(path)

    async def _context(self, agent: str, event: _Event) -> str:
        if not event.cwd:
            return ""
        match event.hook_event_name, event.tool_name, event.tool_input:
            case "SessionStart", _, _:
                return await self._advice.at_start(event.session_id, event.cwd, event.source in ("compact", "resume"))
            case "PreToolUse", "Bash", _:
                # The daemon is up and knows the project by the time that the command can fail.
                await self._advice.project_of(event.session_id, event.cwd)
            case "PostToolUse" | "PostToolUseFailure", "Bash", {"command": str(command)}:
                if run := await _run(agent, command, event):
                    return await self._advice.after_run(event.session_id, event.cwd, run)
        return ""


def _event(payload: bytes) -> _Event:
    try:
        event = msgspec.convert(json.loads(payload.decode("utf-8-sig", "replace")), _Event)
    except (ValueError, RecursionError) as error:
        raise CortexError(f"the event cannot be read: {error}") from None
    if re.search("[\0\ud800-\udfff]", event.session_id + event.cwd):
        raise CortexError("the event's session_id or cwd has characters that are not text")
    return event


async def _run(agent: str, command: str, event: _Event) -> Run | None:
    match event.error, event.tool_response:
        case str(error), _ if not event.is_interrupt:
            return Run(command, "failed", claude_code.exit_code_and_output(error)[1])
        case _, {"stdout": str(output), **rest}:
            return Run(command, "ok", f"{output}\n{rest.get('stderr') or ''}")
        case _, str(output) if agent == codex.AGENT:
            code = await asyncio.to_thread(codex.exit_code_of, event.transcript_path or "", event.tool_use_id)
            return Run(command, codex.status_of(code), output)
    return None
