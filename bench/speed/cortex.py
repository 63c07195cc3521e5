"""Cortex as an agent sees it: through `cortex-mcp` and the installed hooks, with default settings."""

import random
import statistics

from bench import processes
from bench.speed import notes, stores
from bench.speed.hooks import FAILING, FIX, Hooks
from bench.speed.timing import saves, searches, spread, timed
from cortex_client.protocol import Wait
from tests.sandbox import Mcp

_COMMANDS = (FAILING, "git status --short", "grep -rn invoice src | head -20", "ruff check src && make build")


def measure(kept, size, calls):
    with stores.loaded(kept, size) as box:
        hooks, some = Hooks(box), max(calls // 10, 2)
        figures = {"vectors": stores.vectors_of(size)} | _starts(box, hooks, max(calls // 80, 2))
        mcp = box.mcp().start()
        figures |= searches(lambda query: mcp.call("mem_search", query=query), notes.questions(size, calls))
        figures["context"] = spread([timed(mcp.call, "mem_context")[0] for _ in range(some)])
        figures["mcp_start"] = spread([timed(_list_tools, box)[0] for _ in range(some)])
        figures |= saves(
            lambda note: mcp.call("mem_save", title=note["title"], content=note["content"]),
            notes.unsaved(size, calls // 2),
        )
        box.run("cortexctl", "wait")
        figures |= _tool_hooks(hooks, calls) | _session_hooks(hooks, some)
        status = box.ctl("status")
        assert status["healthy"], status["problems"]
        family = status["pid"], *processes.children(status["pid"])
        return figures | {"memory_mb": round(sum(map(processes.megabytes, family)))}


def _starts(box, hooks, count):
    """With no daemon running: the time to a session's brief, and from there until the model and vectors are loaded."""
    cold, loading, answered = [], [], 0
    for number in range(count):
        box.run("cortexctl", "stop")
        took, said = hooks.fire("SessionStart", f"cold-{number}", source="startup")
        loading.append(timed(box.client().call, Wait())[0])
        cold.append(took)
        answered += FIX in said
    return {"cold_hook": spread(cold), "cold_answered": answered / count, "loading": spread(loading)}


def _list_tools(box):
    mcp = Mcp(box, (), box.folder).start()
    assert mcp.request("tools/list")["tools"]
    mcp.close()


def _tool_hooks(hooks, calls):
    before, after, ratios, warned = [], [], [], 0
    for number in range(calls):
        line = _COMMANDS[number % len(_COMMANDS)]
        took, said = hooks.command("PreToolUse", number, line)
        before.append(took)
        ratios.append(took / hooks.bare()[0])
        warned += FIX in said
        if line != FAILING:  # If that passed, its lesson would retire.
            after.append(hooks.command("PostToolUse", number, line, tool_response={"stdout": "ok\n" * 40})[0])
    assert warned, "the guard never warned"
    return {"hook": spread(before), "hook_over_bare": round(statistics.median(ratios), 2), "hook_after": spread(after)}


def _session_hooks(hooks, count):
    chance, starts, prompts = random.Random(1), [], []
    for number in range(count):
        took, said = hooks.fire("SessionStart", f"new-{number}", source="startup")
        assert FIX in said, "a session got no brief"
        starts.append(took)
        prompts.append(hooks.fire("UserPromptSubmit", f"new-{number}", prompt=notes.words(chance, 25))[0])
    return {"hook_start": spread(starts), "hook_prompt": spread(prompts)}
