"""cortexd: take the lock and the socket, and run the daemon in the foreground."""

import argparse
import contextlib
import os
import socket
import sys
from pathlib import Path

from cortex_client import __version__, launch
from cortex_client.errors import CortexError


def main() -> None:
    parser = argparse.ArgumentParser("cortexd", description="Run the Cortex daemon. Any client starts it when needed.")
    parser.add_argument("--version", action="version", version=__version__)
    # The lock and the socket, from the client that starts the daemon.
    parser.add_argument("--inherit", nargs=2, type=int, help=argparse.SUPPRESS)
    # For `cortexctl migrate`, since a client never opens the database.
    parser.add_argument("--migrate", choices=("up", "down", "status"), help=argparse.SUPPRESS)
    arguments, home = parser.parse_args(), launch.default_home()
    os.umask(0o077)
    try:
        if arguments.migrate:
            _migrate(Path(home), arguments.migrate)
        elif held := arguments.inherit or launch.claim(home):
            _serve(Path(home), *held)
        else:
            raise CortexError(f"a daemon is already running for {home}; `cortexctl stop` ends it")
    except CortexError as error:
        sys.exit(f"cortexd: {error}")


def _migrate(home: Path, action: str) -> None:
    import msgspec

    from cortexd.admin import formats

    sys.stdout.buffer.write(msgspec.json.encode(formats.run(home, action)))


def _serve(home: Path, lock: int, listening: int) -> None:
    for descriptor in (lock, listening):
        os.set_inheritable(descriptor, False)
    os.chdir(home)
    # NumPy's pool of threads would cost start-up time and memory, and never be used.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imported here because the worker process loads this file too.
    import uvloop

    from cortexd.main import run

    listener = socket.socket(fileno=listening)
    try:
        uvloop.run(run(home, listener))
    except (CortexError, OSError) as error:
        _turn_away(listener, str(error))
        raise CortexError(str(error)) from None


def _turn_away(listener: socket.socket, cause: str) -> None:
    """Tell the clients that are waiting why there will be no daemon."""
    with contextlib.suppress(OSError):
        listener.setblocking(False)
        while True:
            client, _ = listener.accept()
            with client, contextlib.suppress(OSError):
                client.sendall(cause.encode(errors="replace") + b"\n")


if __name__ == "__main__":
    main()
