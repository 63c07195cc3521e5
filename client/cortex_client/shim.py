"""cortex-mcp: relay MCP between an agent's stdio and the daemon, and outlive the daemon's restarts."""

import _socket
import json
import os
import select
import sys

from cortex_client import launch
from cortex_client.errors import CortexError

USAGE = "usage: cortex-mcp [--tools PROFILE]   (all, core, agent, admin or tool names, with commas between)"
_REPLAY_ID = "cortex-mcp-replay"
_INTERNAL_ERROR = -32603
# A larger buffer is mapped and unmapped for each read.
_READ_BYTES = 1 << 16

# An agent waits for this file to start, so it does without `typing` and `contextlib`.
Message = dict[str, object]


def _parsed(line: bytes) -> Message:
    """What the shim needs to know of a line. Judging a malformed one is left to the server."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _at(message: object, *keys: str) -> object:
    for key in keys:
        message = message.get(key) if isinstance(message, dict) else None
    return message


def _emit(line: bytes) -> None:
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


class Relay:
    def __init__(self, tools: str) -> None:
        self._tools = tools
        self._daemon: _socket.socket | None = None
        self._from_daemon = b""
        self._waiting: list[object] = []
        # What a new daemon must be told to carry on where the last one stopped.
        self._initialize: Message | None = None
        self._projects: set[str] = set()

    def run(self) -> None:
        """Relay until the agent closes its end and every call has its answer."""
        agent_open, unfinished = True, b""
        while agent_open or self._waiting:
            sources = [0] * agent_open + ([self._daemon.fileno()] if self._daemon else [])
            ready, _, _ = select.select(sources, [], [], None if agent_open else launch.PATIENCE_SECONDS)
            if not ready:
                self._fail_waiting("the daemon did not answer")
            elif self._daemon and self._daemon.fileno() in ready:
                self._receive(self._daemon)
            else:
                data = os.read(0, _READ_BYTES)
                agent_open = bool(data)
                *lines, unfinished = (unfinished + (data or b"\n")).split(b"\n")
                for line in filter(bytes.strip, lines):
                    self._send(line)

    def _send(self, line: bytes) -> None:
        message = _parsed(line)
        method = message.get("method")
        is_call = method is not None and isinstance(message.get("id"), str | int)
        if len(line) > launch.MAX_MESSAGE_BYTES:
            self._fail(message.get("id"), "the message is over the limit of 16 MiB")
            return
        if is_call:
            self._waiting.append(message["id"])
        elif method == "notifications/cancelled":
            self._settle(_at(message, "params", "requestId"))
        try:
            self._daemon = self._daemon or self._connect()
            self._daemon.sendall(line + b"\n")
        except (OSError, CortexError) as error:
            self._fail_waiting(str(error))
        if method == "initialize":
            self._initialize = message
        if isinstance(project := _at(message, "params", "arguments", "project"), str) and len(project) < 256:
            self._projects.add(project)

    def _connect(self) -> _socket.socket:
        named = "\n".join(self._projects)
        hello = launch.hello("mcp", folder=launch.current_folder(), tools=self._tools, projects=named)
        daemon = launch.connect(launch.default_home(), hello)
        if self._initialize:
            daemon.sendall(json.dumps({**self._initialize, "id": _REPLAY_ID}).encode() + b"\n")
            while daemon.recv(1) not in (b"\n", b""):  # The agent has had this answer already.
                pass
            daemon.sendall(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        return daemon

    def _receive(self, daemon: _socket.socket) -> None:
        try:
            data = daemon.recv(_READ_BYTES)
        except OSError:
            data = b""
        if not data:
            self._fail_waiting("the daemon stopped during the call; try it again")
            return
        *lines, self._from_daemon = (self._from_daemon + data).split(b"\n")
        for line in lines:
            if "method" not in (message := _parsed(line)):
                self._settle(message.get("id"))
            _emit(line)

    def _settle(self, call: object) -> None:
        if call in self._waiting:
            self._waiting.remove(call)

    def _fail_waiting(self, cause: str) -> None:
        if self._daemon:
            self._daemon.close()
        self._daemon, self._from_daemon = None, b""
        while self._waiting:
            self._fail(self._waiting.pop(0), cause)

    def _fail(self, call: object, cause: str) -> None:
        error = {"code": _INTERNAL_ERROR, "message": f"Cortex: {cause}"}
        _emit(json.dumps({"jsonrpc": "2.0", "id": call, "error": error}).encode())


def relay(tools: str) -> None:
    try:
        Relay(tools).run()
    except (BrokenPipeError, KeyboardInterrupt):
        return


def main() -> None:
    match [part for argument in sys.argv[1:] for part in argument.split("=", 1)]:
        case []:
            tools = ""
        case ["--tools", tools]:
            pass
        case ["-h" | "--help"]:
            print(USAGE)
            return
        case _:
            print(f"cortex-mcp: cannot read the arguments {' '.join(sys.argv[1:])!r}; {USAGE}", file=sys.stderr)
            sys.exit(2)
    relay(tools)
    os._exit(0)  # Every line has been flushed, and the interpreter's own end takes a tenth of the whole time.
