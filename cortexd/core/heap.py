"""Giving freed memory back to the system. glibc keeps it: 20 MB after loading and using the embedding model."""

import asyncio
import ctypes

_CALM_SECONDS = 1.0
_M_ARENA_MAX = -8
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # Other C libraries neither have it nor need it.
_due: list[asyncio.TimerHandle] = []


def share_one_arena() -> None:
    """Before any thread starts. Each would get an arena of its own, and keep the most that it ever needed."""
    if _trim:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def trim_soon() -> None:
    """Once a second has passed without another call, since work that goes on would only take the memory again."""
    if _due:
        _due.pop().cancel()
    if _trim:
        loop = asyncio.get_running_loop()
        _due.append(loop.call_later(_CALM_SECONDS, loop.run_in_executor, None, _trim, 0))
