"""Claude Code: MCP, hooks and history."""

from collections.abc import Iterator

from cortex_client.setup.agent import Agent, Obstacle, folder
from cortex_client.setup.entries import Event, Hooks, Server
from cortex_client.setup.json_document import Json
from cortex_client.setup.settings_file import SettingsFile

NAME = "claude-code"
_EVENTS = [
    Event("SessionStart"),
    Event("SubagentStart"),
    Event("UserPromptSubmit"),
    Event("PreToolUse", "Bash"),
    Event("PostToolUse", "Bash"),
    Event("PostToolUseFailure"),
    Event("Stop"),
    Event("SessionEnd"),
]


def agent(tools: str) -> Agent:
    home = folder("CLAUDE_CONFIG_DIR", "~/.claude")
    settings = SettingsFile(home / "settings.json", Json, [Hooks(NAME, _EVENTS)])
    server = Server("mcpServers", tools, {"type": "stdio"})
    state = SettingsFile(folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json", Json, [server])

    def obstacles() -> Iterator[Obstacle]:
        if settings.load().get("disableAllHooks"):
            yield Obstacle("its hooks are switched off", f"Take disableAllHooks out of {settings.path}.")

    return Agent(NAME, "Claude Code", ["claude"], home, [settings, state], [home / "projects"], obstacles)
