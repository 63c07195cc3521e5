"""Find the daemon, or start it.

Whoever takes the lock binds the socket and hands both to the new daemon. So exactly one daemon starts, and a
connection made a moment later simply waits in the socket's queue: what a hook sent is read even after the hook left.

Every hook runs this file, so it uses the C modules: importing `json` and `socket` would double the hook's time.
"""

import _socket
import os
import sys
import time
from _json import encode_basestring_ascii as _quoted

from cortex_client import __version__
from cortex_client.errors import CortexError

MAX_MESSAGE_BYTES = 16 << 20
WELCOME = b"ok\n"
PATIENCE_SECONDS = 30.0
# -E and -P keep the agent's PYTHONPATH and folder out.
DAEMON = (sys.executable, "-E", "-P", "-m", "cortexd")
_MAX_SOCKET_PATH = 103 if sys.platform == "darwin" else 107


def default_home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CORTEX_HOME") or "~/.cortex"))


def socket_path(home: str) -> str:
    path = os.path.join(home, "cortexd.sock")
    if len(os.fsencode(path)) > _MAX_SOCKET_PATH:
        raise CortexError(f"the socket path {path} is too long; set CORTEX_HOME to a shorter folder", "unavailable")
    return path


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return os.environ.get("PWD", "/")


def hello(channel: str, **fields: str) -> bytes:
    """A connection's first line: a JSON object of strings."""
    fields = {"channel": channel, "version": __version__, **fields}
    return ("{" + ",".join(f'"{name}":{_quoted(value)}' for name, value in fields.items()) + "}\n").encode()


def await_welcome(connection: _socket.socket) -> None:
    """Read the daemon's answer to `hello`: `ok`, or why it cannot serve."""
    line = b""
    connection.settimeout(PATIENCE_SECONDS)
    try:
        while not line.endswith(b"\n"):
            if not (byte := connection.recv(1)):
                raise ConnectionResetError
            line += byte
    except TimeoutError:
        raise CortexError("the daemon does not answer; see cortexd.log in CORTEX_HOME", "unavailable") from None
    except OSError:
        raise CortexError("the daemon stopped before it answered; run `cortexd` to see why", "unavailable") from None
    if line != WELCOME:
        raise CortexError(line.decode().strip(), "unavailable")
    connection.settimeout(None)


def take_lock(home: str) -> int | None:
    """The descriptor that holds the daemon's lock, or None if another process has it."""
    import fcntl

    lock = os.open(os.path.join(home, "cortexd.lock"), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return lock


def claim(home: str) -> tuple[int, int] | None:
    """The descriptors of the lock and of a listening socket, or None if a daemon has them."""
    path = socket_path(home)
    try:
        os.makedirs(home, 0o700, exist_ok=True)
        os.chmod(home, 0o700)
        if (lock := take_lock(home)) is None:
            return None
        try:
            if os.path.lexists(path):
                os.unlink(path)
            listener = _socket.socket(_socket.AF_UNIX)
            listener.bind(path)
            os.chmod(path, 0o600)
            listener.listen(_socket.SOMAXCONN)
        except OSError:
            os.close(lock)
            raise
    except OSError as error:
        raise CortexError(f"cannot use {home}: {error.strerror}; check CORTEX_HOME", "unavailable") from None
    return lock, listener.detach()


def try_connect(home: str) -> _socket.socket | None:
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(PATIENCE_SECONDS)
    try:
        connection.connect(socket_path(home))
    except OSError:
        connection.close()
        return None
    return connection


def connect(home: str, first: bytes) -> _socket.socket:
    """A connection that the daemon has welcomed, after `first` was sent on it."""
    connection = _reach(home)
    try:
        try:  # noqa: SIM105 (contextlib is slow to import)
            connection.sendall(first)
        except OSError:
            pass  # A daemon that cannot serve says why and hangs up; its reason is read next.
        await_welcome(connection)
    except CortexError:
        connection.close()
        raise
    return connection


def _reach(home: str) -> _socket.socket:
    give_up = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < give_up:
        if connection := try_connect(home):
            return connection
        if held := claim(home):
            connection = try_connect(home)
            _spawn(home, *held)
            if connection:
                return connection
        time.sleep(0.01)
    raise CortexError(f"a daemon holds {home} but does not listen; see cortexd.log there", "unavailable")


def _spawn(home: str, lock: int, listener: int) -> None:
    import subprocess

    # The shell leaves at once, so the daemon is no client's child.
    daemon = [*DAEMON, "--inherit", str(lock), str(listener)]
    try:
        subprocess.run(
            ["/bin/sh", "-c", '"$@" >/dev/null 2>&1 &', "sh", *daemon],
            stdin=subprocess.DEVNULL,
            env={**os.environ, "CORTEX_HOME": home},
            pass_fds=(lock, listener),
            start_new_session=True,
            check=True,
        )
    finally:
        os.close(lock)
        os.close(listener)
