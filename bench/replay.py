"""Recorded sessions, played through the daemon's hook door as if they ran now. No recorded command is run.

A file of sessions is gzipped JSON lines: {id, project, order, task, resolved, prompts: [{before_step, text}],
steps: [{tool, input, output, exit_code, is_error, error_kind}]}.
"""

import gzip
import json
import re
from collections import Counter

from cortex_client import protocol as p
from tests.project import Agent
from tests.transcripts import Transcript

_PATH = re.compile(r"(?<![\w./-])/?[\w.-]+(?:/[\w.@-]+)+")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update) File: (.+)", re.M)
_EDITORS = ("Edit", "MultiEdit", "Write", "apply_patch")


def sessions(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return sorted(map(json.loads, lines), key=lambda session: (session["project"], session["order"]))


class Player:
    def __init__(self, box):
        self.box, self._folders = box, {}
        self.call = box.client().call

    def play(self, session, at_prompt):
        """Calls `at_prompt(agent, text, files)` with the files that are edited before the next prompt."""
        name = re.sub(r"\W+", "-", session["project"])
        folder = self._folders[name] = self._folders.get(name) or self.box.repository(name)
        session, transcript = _moved(session, folder), Transcript(self.box.home / "history", folder, live=True)
        agent = Agent(self, {"session_id": transcript.id, "cwd": str(folder)}, transcript)
        steps, prompts = session["steps"], session.get("prompts") or [{"before_step": 0, "text": session["task"] or ""}]
        starts = [prompt["before_step"] for prompt in prompts]
        agent.starts()
        for step in steps[: starts[0]]:
            _take(agent, step)
        for prompt, start, end in zip(prompts, starts, [*starts[1:], len(steps)], strict=True):
            transcript.add("user", prompt["text"])
            at_prompt(agent, prompt["text"], _edited(steps[start:end], folder))
            for step in steps[start:end]:
                _take(agent, step)
        self.call(p.Ingest([str(transcript.path)]))
        self.call(p.Wait())
        return transcript.id, _edited(steps, folder)


def _take(agent, step):
    given = step["input"] if isinstance(step["input"], dict) else {}
    command, output = given.get("command") or given.get("cmd"), step["output"]
    if patched := _PATCHED.findall(str(given.get("patch"))):
        for path in patched:
            edit = {"file_path": path, "old_string": "", "new_string": ""}
            agent.transcript.tool("Edit", edit, output, step["is_error"])
    elif not isinstance(command, str):
        agent.transcript.tool(step["tool"], given, output, step["is_error"])
    elif step["error_kind"] in ("declined", "cancelled"):
        agent.transcript.tool("Bash", {"command": command}, output, failed=True)
    else:
        agent.runs(command, re.sub(r"^Exit code \d+\n?", "", output), step["is_error"] and (step["exit_code"] or 1))


def _edited(steps, folder):
    edits = [step["input"] for step in steps if step["tool"] in _EDITORS and not step["is_error"]]
    paths = (path for edit in edits for path in _PATCHED.findall(edit.get("patch", "")) or [edit.get("file_path", "")])
    return {path for path in map(str, map(folder.joinpath, paths)) if path.startswith(f"{folder}/")}


def _moved(session, folder):
    """A recording does not name its checkout. That is what stands before the paths which it also has as relative."""
    text = json.dumps(session, ensure_ascii=False)
    paths = set(_PATH.findall(text.replace("\\n", " ")))
    roots = Counter(
        next((path[:at] for at in range(1, len(path)) if path[at] == "/" and path[at + 1 :] in paths), None)
        for path in sorted(paths)
        if path.startswith("/")
    )
    root = next((root for root, _ in roots.most_common() if root), None)
    return json.loads(re.sub(rf"{re.escape(root)}(?![\w.-])", str(folder), text)) if root else session
