"""The hooks that `cortexctl setup` installs, run under `sh` as Claude Code runs them."""

import json
import statistics
import subprocess
import sys

from bench.speed.timing import timed
from tests.transcripts import Transcript

FAILING, _FIX = "python -m pytest", "PYTHONPATH=src"


class Hooks:
    def __init__(self, box):
        """The store is given a lesson, so that an answer can be told from a hook that gave up."""
        self._box, self._told = box, []
        box.run("cortexctl", "setup", "claude-code", "--yes", "--no-service")
        self._installed = json.loads((box.home / ".claude/settings.json").read_text())["hooks"]
        box.ctl("ingest", Transcript(box.home / "past", box.folder).add("user", "Run the tests").recovers().path)
        box.run("cortexctl", "wait")

    def answered(self):
        """The share of the hooks that had the lesson to tell of, and did."""
        return round(statistics.mean(self._told), 2)

    def fire(self, name, session, **fields):
        """The time from the start of its process to the end."""
        event = {"hook_event_name": name, "session_id": session, "cwd": str(self._box.folder)} | fields
        event["transcript_path"] = str(self._box.home / f"{session}.jsonl")
        took, said = self._shell(self._installed[name][0]["hooks"][0]["command"], json.dumps(event))
        if name == "SessionStart" or (name, fields.get("tool_input")) == ("PreToolUse", {"command": FAILING}):
            self._told.append(_FIX in said)
        return took

    def command(self, name, number, line, **fields):
        call = {"tool_name": "Bash", "tool_use_id": f"call-{number}", "tool_input": {"command": line}}
        return self.fire(name, f"session-{number // 4}", **call, **fields)

    def bare(self):
        return self._shell(f"{sys.executable} -I -S -c pass", "")[0]

    def _shell(self, line, given):
        took, done = timed(
            subprocess.run, line, shell=True, input=given, env=self._box.env, capture_output=True, text=True, check=True
        )
        assert not done.stderr, done.stderr
        return took, done.stdout
