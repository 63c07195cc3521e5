"""Cortex as an agent sees it: through `cortex-mcp` and the installed hooks, with default settings."""

import random
import statistics

from bench import processes
from bench.speed import notes, stores
from bench.speed.hooks import FAILING, Hooks
from bench.speed.timing import saves, searches, spread, timed
from cortex_client.protocol import Search, Wait
from tests.sandbox import Mcp

_COMMANDS = (FAILING, "git status --short", "grep -rn invoice src | head -20", "ruff check src && make build")


def measure(kept, size, calls):
    with stores.loaded(kept, size) as box:
        return _measured(box, size, calls)


def measure_with_mem0(kept, size, calls):
    """None for a store whose vectors are synthetic. `with_mem0` is the share of searches in which it took part."""
    if size > stores.MOST_EMBEDDED:
        return None
    with stores.loaded(kept, size) as box:
        box.env["CORTEX_MEMORY_BACKEND"] = "mem0"
        filling = timed(box.run, "cortexctl", "wait")[0]
        figures, call = _measured(box, size, calls), box.client().call
        found = [call(Search(query)).hits for query, _ in notes.questions(size, max(calls // 10, 1))]
        share = statistics.fmean(any("mem0" in hit.why for hit in hits) for hits in found)
        return figures | {"filling": round(filling), "with_mem0": round(share, 2)}


def _measured(box, size, calls):
    hooks, some = Hooks(box), max(calls // 10, 1)
    figures = {"vectors": stores.vectors_of(size)} | _starts(box, hooks, max(calls // 80, 1))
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
    return figures | {"hooks_answered": hooks.answered(), "memory_mb": round(sum(map(processes.megabytes, family)))}


def _starts(box, hooks, count):
    """With no daemon running: the time to a session's brief, and from there until the model and vectors are loaded."""
    cold, loading = [], []
    for number in range(count):
        box.run("cortexctl", "stop")
        cold.append(hooks.fire("SessionStart", f"cold-{number}", source="startup"))
        loading.append(timed(box.client().call, Wait())[0])
    return {"cold_hook": spread(cold), "loading": spread(loading)}


def _list_tools(box):
    mcp = Mcp(box, (), box.folder).start()
    assert mcp.request("tools/list")["tools"]
    mcp.close()


def _tool_hooks(hooks, calls):
    before, after, ratios = [], [], []
    for number in range(calls):
        line = _COMMANDS[number % len(_COMMANDS)]
        before.append(hooks.command("PreToolUse", number, line))
        ratios.append(before[-1] / hooks.bare())
        if line != FAILING:  # If that passed, its lesson would retire.
            after.append(hooks.command("PostToolUse", number, line, tool_response={"stdout": "ok\n" * 40}))
    return {"hook": spread(before), "hook_over_bare": round(statistics.median(ratios), 2), "hook_after": spread(after)}


def _session_hooks(hooks, count):
    chance, starts, prompts = random.Random(1), [], []
    for number in range(count):
        starts.append(hooks.fire("SessionStart", f"new-{number}", source="startup"))
        prompts.append(hooks.fire("UserPromptSubmit", f"new-{number}", prompt=notes.words(chance, 25)))
    return {"hook_start": spread(starts), "hook_prompt": spread(prompts)}
