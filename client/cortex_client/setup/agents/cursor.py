"""Cursor: MCP."""

from pathlib import Path

from cortex_client.setup.agent import Agent
from cortex_client.setup.entries import Server
from cortex_client.setup.json_document import Json
from cortex_client.setup.settings_file import SettingsFile

NAME = "cursor"


def agent(tools: str) -> Agent:
    home = Path.home() / ".cursor"
    settings = SettingsFile(home / "mcp.json", Json, [Server("mcpServers", tools, {"type": "stdio"})])
    return Agent(NAME, "Cursor", ["cursor", "cursor-agent"], home, [settings])
