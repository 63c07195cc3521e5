"""The frames of the `rpc` channel: a 4-byte big-endian length, then msgpack."""

import struct

import msgspec
from msgspec import Raw, Struct

from cortex_client.errors import CortexError
from cortex_client.launch import MAX_MESSAGE_BYTES

LENGTH = struct.Struct(">I")


class Call(Struct):
    operation: str
    arguments: Raw


class Result(Struct, tag="result"):
    value: Raw


class Failure(Struct, tag="failure"):
    code: str
    message: str


class Progress(Struct, tag="progress"):
    """Sent during long work, before the result."""

    done: int
    total: int


class Output(Struct, tag="output"):
    """A piece of what an export writes, sent before the result."""

    data: bytes


Answer = Result | Failure | Progress | Output
ANSWERS: msgspec.msgpack.Decoder[Answer] = msgspec.msgpack.Decoder(Answer)


def check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise CortexError(f"the message has {size:,} bytes, and the limit is 16 MiB", "too_large")


def frame(message: Call | Answer) -> bytes:
    body = msgspec.msgpack.encode(message)
    check_size(len(body))
    return LENGTH.pack(len(body)) + body
