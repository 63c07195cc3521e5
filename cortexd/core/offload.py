"""Bulk work in one low-priority process. In a thread, its regular expressions would hold the GIL and stall hooks."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple

from cortexd.core import redaction
from cortexd.core.fingerprints import Fingerprint

if TYPE_CHECKING:
    import anyio

T = TypeVar("T")
Args = TypeVarTuple("Args")

_NICENESS = 10


@functools.cache
def _workers() -> "anyio.CapacityLimiter":
    import anyio  # Here, since the first hook waits for the daemon to start.

    return anyio.CapacityLimiter(1)


@contextlib.contextmanager
def hurry() -> Iterator[None]:
    """A second process, while a person waits for much work. It is ended by the first job after five idle minutes."""
    is_first = _workers().total_tokens == 1
    _workers().total_tokens = 2
    try:
        yield
    finally:
        if is_first:
            _workers().total_tokens = 1


@functools.cache
def _lower_priority() -> None:
    os.nice(_NICENESS)


def _politely(forgotten: list[Fingerprint], function: Callable[[*Args], T], *args: *Args) -> T:
    _lower_priority()
    redaction.forgotten[:] = forgotten
    return function(*args)


async def offload(function: Callable[[*Args], T], *args: *Args) -> T:
    import anyio.to_process

    call = functools.partial(_politely, redaction.forgotten, function, *args)
    return await anyio.to_process.run_sync(call, cancellable=True, limiter=_workers())
