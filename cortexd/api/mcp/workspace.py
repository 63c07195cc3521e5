"""The folder that an MCP client works in. Editors start their servers in the home folder, and name it as a root."""

import asyncio
import contextlib
import os
from urllib.parse import unquote

from mcp import MCPError, types
from mcp.server.session import ServerSession

_PATIENCE_SECONDS = 3


class Workspace:
    def __init__(self, started_in: str) -> None:
        self._folder, self._turn = started_in, asyncio.Lock()
        self._is_known = os.path.realpath(started_in) not in ("/", os.path.realpath(os.path.expanduser("~")))

    async def folder(self, session: ServerSession) -> str:
        async with self._turn:
            if not self._is_known and session.client_capabilities and session.client_capabilities.roots:
                self._is_known = True
                with contextlib.suppress(TimeoutError, MCPError, ValueError):
                    asking = session.send_request(types.ListRootsRequest(), types.ListRootsResult)
                    for root in (await asyncio.wait_for(asking, _PATIENCE_SECONDS)).roots[:1]:
                        self._folder = unquote(root.uri.path or "").rstrip("/") or self._folder
        return self._folder
