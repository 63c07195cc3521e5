"""Find the daemon, or start it.

Whoever takes the lock binds the socket and hands both to the new daemon. So exactly one daemon starts, and a
connection made a moment later simply waits in the socket's queue: what a hook sent is read even after the hook left.

Every hook runs this file, so it uses the C modules: importing `json` and `socket` would double the hook's time,
and `os` would add a seventh.
"""

import _socket
import posix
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
# A daemon that makes way for a newer one hangs up before it answers, and so does one that is stopping.
_GREETINGS = 3
_MAX_SOCKET_PATH = 103 if sys.platform == "darwin" else 107
_FILE_NAMES = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()


def default_home() -> str:
    given = _variable("CORTEX_HOME") or "~/.cortex"
    home = user + given[1:] if given.startswith("~/") and (user := _variable("HOME")) else given
    first, *parts = home.split("/")
    if not first and {"", ".", ".."}.isdisjoint(parts):
        return home
    import os

    return os.path.abspath(os.path.expanduser(given))


def _variable(name: str) -> str:
    if os := sys.modules.get("os"):  # A program that uses the client may have replaced `os.environ`.
        return str(os.environ.get(name, ""))
    return posix.environ.get(name.encode(), b"").decode(*_FILE_NAMES)


def socket_path(home: str) -> str:
    path = f"{home}/cortexd.sock"
    if len(path.encode(*_FILE_NAMES)) > _MAX_SOCKET_PATH:
        raise CortexError(f"the socket path {path} is too long; set CORTEX_HOME to a shorter folder", "unavailable")
    return path


def lock_path(home: str) -> str:
    return f"{home}/cortexd.lock"


def log_path(home: str) -> str:
    return f"{home}/cortexd.log"


def is_switched_off() -> bool:
    return _variable("CORTEX_OFF").strip().lower() not in ("", "0", "false", "no", "off")


def current_folder() -> str:
    try:
        return posix.getcwd()
    except FileNotFoundError:
        return _variable("PWD") or "/"


def hello(channel: str, **fields: str) -> bytes:
    """A connection's first line: a JSON object of strings."""
    fields = {"channel": channel, "version": __version__, "off": "yes" * is_switched_off(), **fields}
    return ("{" + ",".join(f'"{name}":{_quoted(value)}' for name, value in fields.items()) + "}\n").encode()


def _is_welcomed(connection: _socket.socket) -> bool:
    """Read the daemon's answer to `hello`: `ok`, why it cannot serve, or nothing if it hung up."""
    line = b""
    connection.settimeout(PATIENCE_SECONDS)
    try:
        while not line.endswith(b"\n"):
            if not (byte := connection.recv(1)):
                raise ConnectionResetError
            line += byte
    except TimeoutError:
        raise CortexError("the daemon does not answer; `cortexctl logs` may say why", "unavailable") from None
    except OSError:
        return False
    if line != WELCOME:
        raise CortexError(line.decode().strip(), "unavailable")
    connection.settimeout(None)
    return True


def take_lock(home: str) -> int | None:
    """The descriptor that holds the daemon's lock, or None if another process has it."""
    import fcntl
    import os

    lock = os.open(lock_path(home), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return lock


def is_locked(home: str) -> bool:
    """Whether a daemon runs. Connecting would not tell: a socket that systemd holds starts one."""
    try:
        if (lock := take_lock(home)) is not None:
            posix.close(lock)
    except OSError:
        return False
    return lock is None


def listen(home: str) -> int:
    """For the holder of the lock: the descriptor of a new socket, in place of any other."""
    import os

    if os.path.lexists(path := socket_path(home)):
        os.unlink(path)
    listener = _socket.socket(_socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(_socket.SOMAXCONN)
    return listener.detach()


def claim(home: str) -> tuple[int, int] | None:
    """The descriptors of the lock and of a listening socket, or None if a daemon has them."""
    import os

    socket_path(home)
    try:
        os.makedirs(home, 0o700, exist_ok=True)
        os.chmod(home, 0o700)
        if (lock := take_lock(home)) is None:
            return None
        try:
            return lock, listen(home)
        except OSError:
            os.close(lock)
            raise
    except OSError as error:
        remedy = "make it a folder that you can write to, with space to spare, or set CORTEX_HOME to one"
        raise CortexError(f"cannot use {home}: {error.strerror}; {remedy}", "unavailable") from None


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
    for _ in range(_GREETINGS):
        connection = _reach(home)
        try:
            try:  # noqa: SIM105 (contextlib is slow to import)
                connection.sendall(first)
            except OSError:
                pass  # A daemon that cannot serve says why and hangs up; its reason is read next.
            if _is_welcomed(connection):
                return connection
        except CortexError:
            connection.close()
            raise
        connection.close()
    raise CortexError("the daemon stopped before it answered; run `cortexd` to see why", "unavailable")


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
    raise CortexError(f"a daemon holds {home} but does not listen; `cortexctl logs` may say why", "unavailable")


def _spawn(home: str, lock: int, listener: int) -> None:
    import os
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
