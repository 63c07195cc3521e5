"""One client's connection."""

import asyncio
import os
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct

from cortex_client.launch import MAX_MESSAGE_BYTES, WELCOME


class Hello(Struct):
    channel: Literal["rpc", "hook", "mcp"]
    version: str = ""
    off: str = ""
    """Not empty if the client runs with CORTEX_OFF."""
    folder: str = "/"
    terminal: str = ""
    """Not empty if a person is at the client's standard input."""
    agent: str = ""
    size: Annotated[int, Meta(ge=0, le=MAX_MESSAGE_BYTES)] = 0
    """Of a hook's event, which follows."""
    tools: str = ""
    projects: str = ""
    """Those that an MCP client named before the daemon restarted, one to a line."""

    def __post_init__(self) -> None:
        if b"\0" in os.fsencode(self.folder):  # Which raises for any other character that no path can have.
            raise ValueError("no folder has a null character in its name")


@dataclass
class Channel:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def welcome(self) -> None:
        self.send(WELCOME)

    def refuse(self, cause: str) -> None:
        if not self.writer.is_closing():
            self.send(cause.encode(errors="replace") + b"\n")

    def send(self, data: bytes) -> None:
        if self.writer.is_closing():
            raise ConnectionResetError
        self.writer.write(data)

    def has_left(self) -> bool:
        """Also true once the daemon is stopping. Safe from any thread."""
        return self.writer.is_closing() or self.reader.at_eof()

    def stop_reading(self) -> None:
        transport = self.writer.transport
        if not transport.is_closing():
            transport.pause_reading()  # type: ignore[attr-defined]  # A stream's transport goes both ways.
        self.reader.feed_eof()
