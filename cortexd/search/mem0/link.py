"""The daemon's end of the pipes to Mem0's process."""

import asyncio
import contextlib
import sys
from subprocess import DEVNULL, PIPE
from typing import Any

import msgspec

from cortex_client.errors import CortexError
from cortexd.search.mem0.messages import Reply, Request

_COMMAND = (sys.executable, "-E", "-P", "-m", "cortexd.search.mem0.process")
_LONGEST_REPLY = 1 << 30
_CALL_SECONDS, _ENDING_SECONDS = 30, 1


class OutageError(CortexError):
    """Mem0 is away, whatever it is asked."""


class Link:
    """One call at a time, in the order of asking. After an outage the process is gone, and so is the link's use."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process, self._turn = process, asyncio.Lock()
        self.fault = ""

    @classmethod
    async def start(cls) -> "Link":
        # Its libraries log texts and configs, so nothing that it prints is kept.
        pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL}
        return cls(await asyncio.create_subprocess_exec(*_COMMAND, **pipes, limit=_LONGEST_REPLY))

    async def call(self, request: Request, seconds: float = _CALL_SECONDS) -> Any:
        async with self._turn:
            reply = await self._exchange(request, seconds)
        if reply.is_outage:
            raise self.abandon(reply.error or "")
        if reply.error is not None:
            raise CortexError(reply.error)
        return reply.value

    def abandon(self, cause: str) -> OutageError:
        self.fault = self.fault or cause
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        return OutageError(self.fault)

    async def ended(self) -> OutageError:
        await self._process.wait()
        return self.abandon("its process has ended")

    async def close(self) -> None:
        """A write that is under way may finish."""
        assert self._process.stdin
        self._process.stdin.close()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _ENDING_SECONDS)
        self.abandon("it was closed")
        await self._process.wait()

    async def _exchange(self, request: Request, seconds: float) -> Reply:
        assert self._process.stdin
        assert self._process.stdout
        if self.fault:
            raise OutageError(self.fault)
        try:
            async with asyncio.timeout(seconds):
                self._process.stdin.write(msgspec.json.encode(request) + b"\n")
                return msgspec.json.decode(await self._process.stdout.readline(), type=Reply)
        except TimeoutError:
            raise self.abandon(f"it gave no answer in {seconds:.0f} seconds") from None
        except (OSError, RuntimeError, msgspec.DecodeError):
            raise self.abandon("its process has ended") from None
        except asyncio.CancelledError:
            self.fault = "a call was cut short"  # Its reply would be taken for the next one's.
            self._process.stdin.close()
            raise
