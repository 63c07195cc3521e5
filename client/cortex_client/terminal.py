"""Whether a person is at this program's standard input."""

import os

# Agents set these for the commands that they run, and some of them give a command a terminal.
_AGENTS_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI")


def has_person() -> bool:
    return os.isatty(0) and not any(map(os.environ.get, _AGENTS_VARIABLES))
