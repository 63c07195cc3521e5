"""What a service owes systemd: taking over its socket, and saying that it is ready and still alive."""

import asyncio
import contextlib
import os
import socket

_FIRST_PASSED = 3


def passed_socket() -> int | None:
    """The descriptor of the socket unit's listener, if systemd has started this process with it."""
    is_ours = os.environ.pop("LISTEN_PID", "") == str(os.getpid())
    return _FIRST_PASSED if is_ours and os.environ.pop("LISTEN_FDS", "") == "1" else None


class Notifier:
    """Does nothing unless systemd listens. It takes its variables out, so that no child process speaks for it."""

    def __init__(self) -> None:
        address, patience = os.environ.pop("NOTIFY_SOCKET", ""), os.environ.pop("WATCHDOG_USEC", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._beat_seconds = int(patience) / 2e6 if patience.isdecimal() else 0

    def is_heard(self) -> bool:
        return bool(self._address)

    def say(self, state: str) -> None:
        if self._address:
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
                line.sendto(state.encode(), socket.MSG_DONTWAIT, self._address)

    async def beat(self) -> None:
        """On the event loop, so that the beats stop if calls are no longer answered."""
        while self._beat_seconds:
            self.say("WATCHDOG=1")
            await asyncio.sleep(self._beat_seconds)
