"""OpenCode: MCP and history. It keeps to the XDG folders on macOS too."""

import os
from collections.abc import Iterator

from cortex_client.setup.agent import Agent, Obstacle, folder
from cortex_client.setup.entries import SERVER, Server
from cortex_client.setup.json_document import Jsonc
from cortex_client.setup.settings_file import SettingsFile

NAME = "opencode"


def agent(tools: str) -> Agent:
    # OPENCODE_CONFIG and OPENCODE_CONFIG_DIR add to this folder's settings, and do not move them.
    home = folder("XDG_CONFIG_HOME", "~/.config") / "opencode"
    server = Server("mcp", tools, {"type": "local"}, variables="environment", has_args=False)
    both = [SettingsFile(home / name, Jsonc, [server]) for name in ("opencode.jsonc", "opencode.json")]
    in_use = [file for file in both if file.holds_cortex() or os.path.exists(file.backup)]
    settings = in_use or [both[0] if os.path.exists(both[0].path) else both[1]]

    def obstacles() -> Iterator[Obstacle]:
        for file in settings:
            if file.load().get("mcp", SERVER, "enabled") is False:
                yield Obstacle("the MCP server is switched off", f"Take mcp.{SERVER}.enabled out of {file.path}.")

    history = folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
    return Agent(NAME, "OpenCode", ["opencode"], home, settings, [history], obstacles)
