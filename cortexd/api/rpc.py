"""The RPC door: one call at a time, each answered by any progress and output, and then a result or a failure."""

import asyncio
import time
from typing import Any

import msgspec

from cortex_client.errors import CortexError
from cortex_client.protocol import Request, wire
from cortexd.api.channel import Channel, Hello
from cortexd.api.operations import Operations
from cortexd.core.feature import Caller
from cortexd.core.text import storable

_PROGRESS_SECONDS = 0.1


class _Frames:
    """What is sent to the client during a call."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._loop = channel, asyncio.get_running_loop()
        self._calls, self._quiet_until = 0, 0.0

    def report(self, done: int, total: int) -> None:
        if self._channel.has_left():
            raise ConnectionResetError
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _PROGRESS_SECONDS
            self._loop.call_soon_threadsafe(self._send_progress, self._calls, wire.Progress(done, total))

    async def output(self, data: bytes) -> None:
        self._channel.send(wire.frame(wire.Output(data)))
        await self._channel.writer.drain()

    def end(self, last: wire.Result | wire.Failure) -> None:
        self._channel.send(wire.frame(last))
        self._calls, self._quiet_until = self._calls + 1, 0.0

    def _send_progress(self, call: int, progress: wire.Progress) -> None:
        if call == self._calls and not self._channel.has_left():
            self._channel.send(wire.frame(progress))


async def serve(channel: Channel, hello: Hello, operations: Operations) -> None:
    channel.welcome()
    frames = _Frames(channel)
    caller = Caller(hello.folder, "user", bool(hello.terminal), report=frames.report, output=frames.output)
    async with caller.until_it_leaves:
        while True:
            (size,) = wire.LENGTH.unpack(await channel.reader.readexactly(wire.LENGTH.size))
            body = None
            try:
                wire.check_size(size)
                body = await channel.reader.readexactly(size)
                reply = await operations.reply(_request(body, operations), caller)
                frames.end(wire.Result(msgspec.Raw(msgspec.msgpack.encode(reply))))
            except CortexError as error:
                frames.end(wire.Failure(error.code, storable(str(error))))
            await channel.writer.drain()
            if body is None:
                return  # The frame was not read, so there is no telling where the next begins.


def _request(body: bytes, operations: Operations) -> Request[Any]:
    try:
        call = msgspec.msgpack.decode(body, type=wire.Call)
        if call.operation not in operations.by_name:
            raise CortexError(
                f"this daemon has no operation {call.operation[:80]!r}; see `cortexctl doctor`", "invalid"
            )
        request: Request[Any] = msgspec.msgpack.decode(call.arguments, type=operations.by_name[call.operation])
    except (ValueError, RecursionError) as error:
        raise CortexError(f"bad request: {error}", "invalid") from None
    return request
