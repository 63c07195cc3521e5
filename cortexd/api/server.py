"""The socket. A connection's first line names its channel, and that channel's door serves the rest."""

import asyncio
import contextlib
import json
import logging
import socket
from collections.abc import AsyncIterator

import msgspec

from cortex_client.errors import CortexError
from cortex_client.launch import MAX_MESSAGE_BYTES
from cortexd.api import late_import, rpc
from cortexd.api.channel import Channel, Hello
from cortexd.api.hooks import Hooks
from cortexd.api.operations import Operations
from cortexd.core.settings import Settings

_log = logging.getLogger(__name__)


class Server:
    def __init__(self, operations: Operations, hooks: Hooks, options: Settings) -> None:
        self._operations, self._hooks, self._options = operations, hooks, options
        self._open: dict[asyncio.Task[None], Channel] = {}

    @contextlib.asynccontextmanager
    async def listening(self, listener: socket.socket) -> AsyncIterator[None]:
        server = await asyncio.start_unix_server(
            self._accept, sock=listener, limit=MAX_MESSAGE_BYTES + 1, backlog=socket.SOMAXCONN
        )
        try:
            yield
        finally:
            server.close()
            await self._hang_up()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        channel = Channel(reader, writer)
        self._open[task := asyncio.create_task(self._serve(channel))] = channel
        task.add_done_callback(self._open.pop)

    async def _serve(self, channel: Channel) -> None:
        try:
            hello = _hello(await channel.reader.readuntil())
            match hello.channel:
                case "rpc":
                    await rpc.serve(channel, hello, self._operations)
                case "hook":
                    await self._hooks.serve(channel, hello)
                case "mcp" if not self._options.mcp.enabled:
                    raise CortexError("MCP is switched off by the setting mcp.enabled")
                case "mcp":
                    door = await late_import.door("cortexd.api.mcp.door")
                    await door.serve(channel, hello, self._operations, self._options)
        except CortexError as error:
            channel.refuse(str(error))
        except (ConnectionError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            _log.debug("a client left early")
        except Exception:
            _log.exception("a connection failed")
        finally:
            channel.writer.close()

    async def _hang_up(self) -> None:
        """Calls in flight get a moment to finish."""
        for channel in self._open.values():
            channel.stop_reading()
        if self._open:
            _, slow = await asyncio.wait(self._open, timeout=self._options.server.shutdown_grace.total_seconds())
            for task in slow:
                task.cancel()
            await asyncio.gather(*slow, return_exceptions=True)


def _hello(line: bytes) -> Hello:
    try:
        return msgspec.convert(json.loads(line), Hello, strict=False)
    except ValueError as error:
        raise CortexError(f"the first line must be a JSON object that names a channel: {error}") from None
