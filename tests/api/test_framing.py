"""Whatever bytes come over the socket, the sender gets an answer or is hung up on, and the daemon goes on."""

import socket

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex_client import launch
from cortex_client.protocol import wire

SEARCH = msgspec.msgpack.encode({"operation": "search", "arguments": {"query": "a b", "limit": 3, "type": "manual"}})


def exchange(box, data):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(box.store / "cortexd.sock"))
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as answer:
            return answer.read()


def spoilt(data):
    pieces = st.tuples(st.integers(0, len(data)), st.integers(0, 3), st.binary(max_size=4) | st.just(b"\x91" * 5000))
    return pieces.map(lambda piece: data[: piece[0]] + piece[2] + data[piece[0] + piece[1] :])


def framed(body):
    return wire.LENGTH.pack(len(body)) + body


@given(spoilt(SEARCH))
def test_a_spoilt_call_is_answered_and_so_is_the_next(shared_box, body):
    hello = launch.hello("rpc", folder=str(shared_box.folder))
    rest, answers = exchange(shared_box, hello + framed(body) + framed(SEARCH)).removeprefix(launch.WELCOME), []
    while rest:
        end = wire.LENGTH.size + wire.LENGTH.unpack_from(rest)[0]
        answers.append(wire.ANSWERS.decode(rest[wire.LENGTH.size : end]))
        rest = rest[end:]
    first, second = answers
    assert isinstance(first, wire.Result) or first.code in ("invalid", "not_found")
    assert isinstance(second, wire.Result)


@given(spoilt(b'{"channel": "rpc", "size": "0"}').filter(lambda line: b"\n" not in line))
def test_a_spoilt_first_line_is_answered_in_one_line(shared_box, line):
    assert exchange(shared_box, line + b"\n").count(b"\n") == 1


@pytest.mark.parametrize(
    "line",
    [b"[" * 10_000 + b"\n", launch.hello("rpc", folder="/\ud800"), launch.hello("mcp", folder="/\0")],
    ids=["too deep", "half a character", "null"],
)
def test_a_first_line_that_is_too_deep_or_names_no_possible_folder_is_refused(shared_box, line):
    assert exchange(shared_box, line).startswith(b"the first line must be")
