"""Writing outside Cortex's home: whole or not at all, with a record of the folders that were made for it."""

import contextlib
import json
import os
import shutil
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

from cortex_client import launch
from cortex_client.errors import CortexError


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise CortexError(f"cannot read {path}: {error.strerror}") from None


def check_writable(path: Path) -> None:
    """A read-only file could be replaced all the same, but its owner has asked for it not to be."""
    target = path.resolve()
    folder = next(parent for parent in target.parents if os.path.exists(parent))
    for needed in filter(os.path.exists, (target, folder)):
        if not os.access(needed, os.W_OK) or not needed.stat().st_mode & stat.S_IWUSR:
            cause = "it" if needed == target else f"the folder {folder}"
            raise CortexError(f"{path} was left alone, since {cause} is read-only; make it writable and try again")


def write(path: Path, data: bytes, if_still: Callable[[], bool] = lambda: True) -> bool:
    """A symbolic link stays one, and permissions stay. A new file is its owner's alone. Raises `OSError`.

    `if_still` is asked at the last moment, after all that takes time.
    """
    target = path.resolve()
    if missing := [folder for folder in target.parents if not folder.exists()]:
        _record(_made() | set(missing))
        target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        with open(os.open(draft := Path(scratch, target.name), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        if is_wanted := if_still():
            draft.replace(target)
    return is_wanted


def delete(path: Path) -> None:
    """The folders that `write` made for it go too, unless they hold something else by now. Raises `OSError`."""
    path.unlink(missing_ok=True)
    made = _made()
    with contextlib.suppress(OSError):
        for folder in filter(made.__contains__, path.resolve().parents):
            folder.rmdir()
    with contextlib.suppress(OSError):
        _record({folder for folder in made if folder.exists()})


def _register() -> Path:
    return Path(launch.default_home(), "setup-folders.json")


def _made() -> set[Path]:
    try:
        return set(map(Path, json.loads(_register().read_bytes())))
    except (OSError, ValueError, TypeError):  # At worst, an empty folder stays.
        return set()


def _record(folders: set[Path]) -> None:
    if folders:
        _register().parent.mkdir(0o700, parents=True, exist_ok=True)
        write(_register(), json.dumps(sorted(map(str, folders))).encode())
    else:
        _register().unlink(missing_ok=True)
