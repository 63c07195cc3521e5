"""VS Code: MCP, in the default profile."""

import os
import sys
from pathlib import Path

from cortex_client.setup.agent import Agent, folder
from cortex_client.setup.entries import SERVER, Server
from cortex_client.setup.json_document import Jsonc
from cortex_client.setup.settings_file import SettingsFile

NAME = "vscode"


def agent(tools: str) -> Agent:
    home = _user_data()
    settings = SettingsFile(home / "User/mcp.json", Jsonc, [Server("servers", tools, {"type": "stdio"})])
    first_use = f"If VS Code asks whether you trust the MCP server {SERVER}, say yes."
    return Agent(NAME, "VS Code", ["code"], home, [settings], first_use=first_use)


def _user_data() -> Path:
    if os.environ.get("VSCODE_PORTABLE"):
        return folder("VSCODE_PORTABLE", "") / "user-data"
    usual = "~/Library/Application Support" if sys.platform == "darwin" else str(folder("XDG_CONFIG_HOME", "~/.config"))
    return folder("VSCODE_APPDATA", usual) / "Code"
