"""The RPC door: one call at a time, each answered by any number of progress frames and then a result or a failure."""

from typing import Any

import msgspec

from cortex_client.errors import CortexError
from cortex_client.protocol import Request, wire
from cortexd.api.channel import Channel, Hello
from cortexd.api.operations import Operations
from cortexd.core.feature import Caller
from cortexd.core.text import storable


async def serve(channel: Channel, hello: Hello, operations: Operations) -> None:
    channel.welcome()
    caller = Caller(hello.folder, "user", report=lambda *counts: channel.send(wire.frame(wire.Progress(*counts))))
    while True:
        (size,) = wire.LENGTH.unpack(await channel.reader.readexactly(wire.LENGTH.size))
        body = None
        try:
            wire.check_size(size)
            body = await channel.reader.readexactly(size)
            _, reply = await operations.run(_request(body, operations), caller)
            channel.send(wire.frame(wire.Result(msgspec.Raw(msgspec.msgpack.encode(reply)))))
        except CortexError as error:
            channel.send(wire.frame(wire.Failure(error.code, storable(str(error)))))
        await channel.writer.drain()
        if body is None:
            return  # The frame was not read, so there is no telling where the next begins.


def _request(body: bytes, operations: Operations) -> Request[Any]:
    try:
        call = msgspec.msgpack.decode(body, type=wire.Call)
        if call.operation not in operations.by_name:
            raise CortexError(
                f"this daemon has no operation {call.operation[:80]!r}; after an upgrade, run `cortexctl stop`",
                "invalid",
            )
        request: Request[Any] = msgspec.msgpack.decode(call.arguments, type=operations.by_name[call.operation])
    except (ValueError, RecursionError) as error:
        raise CortexError(f"bad request: {error}", "invalid") from None
    return request
