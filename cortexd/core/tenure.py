"""How a daemon comes by the lock and the socket, and when it gives them up."""

import asyncio
import contextlib
import logging
import os
import re
import socket
import time
from collections.abc import Callable
from pathlib import Path

import cortex_client
from cortex_client import launch
from cortexd.core import systemd

_log = logging.getLogger(__name__)

_CHECK_SECONDS = 2


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]{1,9}", version)[:3]]


class Tenure:
    def __init__(self, home: Path, lock: int, listening: int, is_systemds: bool = False) -> None:
        for descriptor in (lock, listening):
            os.set_inheritable(descriptor, False)
        self.home, self.listener, self._is_systemds = home, socket.socket(fileno=listening), is_systemds
        self._socket_file = launch.socket_path(str(home))
        self._own_socket, self._own_code = _stamp(self._socket_file), _stamp(cortex_client.__file__)
        self._ended = asyncio.Event()
        self._has_its_store: Callable[[], bool] = lambda: True
        os.utime(lock)

    def depends_on(self, store: Path) -> None:
        """Writes to a file that has been deleted or replaced would be acknowledged, and lost."""
        own = store.stat()
        self._has_its_store = lambda: store.exists() and os.path.samestat(own, store.stat())

    def end(self) -> None:
        self._ended.set()

    def makes_way_for(self, version: str) -> bool:
        """Ends if a client is newer, or its own files have been replaced. That client then starts the next daemon.

        On systemd's socket it would only start this same installation again, so there the first is no reason.
        """
        if not self._ended.is_set():
            if _stamp(cortex_client.__file__) != self._own_code:
                _log.info("stopping, since Cortex has been upgraded or removed")
                self.end()
            elif not self._has_its_store():
                _log.warning("stopping, since the store's file has been deleted or replaced")
                self.end()
            elif not self._is_systemds and _release(version) > _release(cortex_client.__version__):
                _log.info("stopping, to make way for a newer version")
                self.end()
        return self._ended.is_set()

    async def until_ended(self) -> None:
        """Also if the socket's file is deleted or replaced: nobody could reach this daemon, not even to stop it."""
        while self._own_socket and _stamp(self._socket_file) == self._own_socket:
            if self.makes_way_for(cortex_client.__version__):
                if not self._is_systemds:
                    with contextlib.suppress(OSError):
                        os.unlink(self._socket_file)
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), _CHECK_SECONDS)
        _log.info("stopping, since %s is gone or is another's", self._socket_file)


def begin(home: Path) -> Tenure | None:
    """None if another daemon runs."""
    if (passed := systemd.passed_socket()) is None:
        return Tenure(home, *held) if (held := launch.claim(str(home))) else None
    home.mkdir(0o700, parents=True, exist_ok=True)
    while (lock := launch.take_lock(str(home))) is None:
        # A daemon that a client has started leaves once the socket's file is not as it found it.
        with contextlib.suppress(FileNotFoundError):
            os.utime(launch.socket_path(str(home)))
        time.sleep(0.1)
    if probe := launch.try_connect(str(home)):
        probe.close()
        return Tenure(home, lock, passed, is_systemds=True)
    os.close(passed)  # Its file has been deleted or replaced, so nobody can reach it.
    return Tenure(home, lock, launch.listen(str(home)))
