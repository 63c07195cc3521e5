"""The processes that a benchmark has started, as Linux's /proc shows them."""

import contextlib
import ctypes
import os
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """From now on a daemon that a client starts, and whatever outlives it, is this process's child."""
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise SystemExit("this benchmark needs Linux")


def children(pid: int) -> list[int]:
    return [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in _read(task / "children").split()]


def command(pid: int) -> tuple[str, ...]:
    """Empty once the process has ended."""
    return tuple(_read(Path(f"/proc/{pid}/cmdline")).split("\0")[:-1])


def megabytes(pid: int) -> float:
    _, resident, *_ = _read(Path(f"/proc/{pid}/statm")).split() or (0, 0)
    return int(resident) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _read(path: Path) -> str:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return path.read_text()
    return ""
