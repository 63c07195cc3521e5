"""Bulk work in one low-priority process. In a thread, its regular expressions would hold the GIL and stall hooks."""

import functools
import os
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import anyio
import anyio.to_process

from cortexd.core import redaction
from cortexd.core.fingerprints import Fingerprint

T = TypeVar("T")
Args = TypeVarTuple("Args")

_NICENESS = 10


@functools.cache
def _one_at_a_time() -> anyio.CapacityLimiter:
    return anyio.CapacityLimiter(1)


@functools.cache
def _lower_priority() -> None:
    os.nice(_NICENESS)


def _politely(forgotten: list[Fingerprint], function: Callable[[*Args], T], *args: *Args) -> T:
    _lower_priority()
    redaction.forgotten[:] = forgotten
    return function(*args)


async def offload(function: Callable[[*Args], T], *args: *Args) -> T:
    call = functools.partial(_politely, redaction.forgotten, function, *args)
    return await anyio.to_process.run_sync(call, cancellable=True, limiter=_one_at_a_time())
