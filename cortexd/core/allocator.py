"""Keeps the C library from holding on to memory. Only glibc needs telling."""

import ctypes
import os

_M_ARENA_MAX = -8
_IS_GLIBC = "CS_GNU_LIBC_VERSION" in os.confstr_names and hasattr(ctypes.CDLL(None), "malloc_trim")


def share_one_arena() -> None:
    """Before any thread starts. Each would get an arena of its own, and keep the most that it ever needed."""
    if _IS_GLIBC:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    """After much work. By itself glibc returns only what is free at the very end of its heap."""
    if _IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
