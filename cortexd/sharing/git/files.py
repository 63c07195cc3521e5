"""The files in a repository. Each is written once, under a name of its own, so no merge finds two of one name."""

import hashlib
import os
import re
import shutil
from pathlib import Path

import msgspec

from cortex_client.errors import CortexError
from cortex_client.words import visible_json
from cortexd.admin import rows
from cortexd.core import copies
from cortexd.sharing import changes
from cortexd.sharing.changes import Arrival, Change

FOLDER = ".cortex-sync"
MAX_BYTES = 16 << 20


def folder_in(worktree: Path) -> Path:
    """A repository can hold a link to anywhere."""
    folder = worktree / FOLDER
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        raise CortexError(f"{folder} is a link or a file, and must be a folder; remove it", "bad_file")
    return folder


def stamps(folder: Path) -> dict[str, str]:
    found = () if folder.is_symlink() else sorted(folder.glob("[!.]*.[jJ][sS][oO][nN]"))
    return {file.name: stamp(file) for file in found if file.name.isprintable()}


def stamp(file: Path) -> str:
    """What changes when the file does. Git may take it away at any moment."""
    try:
        status = file.lstat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def read(file: Path) -> tuple[list[Arrival], str]:
    """Its sound changes, and what is wrong with it, if anything is. It runs in the worker process."""
    try:
        author, listed = _opened(file)
    except CortexError as error:
        return [], str(error)
    arrivals, faults = [], []
    for number, given in enumerate(listed, 1):
        try:
            arrivals.append(changes.arrival(given, author, file.name, file.name))
        except CortexError as error:
            faults.append(f"change {number:,}: {error}")
    return arrivals, faults[0] + f" (and {len(faults) - 1:,} more)" * (len(faults) > 1) if faults else ""


def write(folder: Path, author: str, own: list[Change]) -> Path:
    """What no terminal or diff would show is written as an escape."""
    document = msgspec.json.encode({"format": changes.FORMAT, "author": author, "changes": own})
    data = f"{visible_json(msgspec.json.format(document, indent=1).decode())}\n".encode()
    name = re.sub("[^a-z0-9]+", "-", author.lower())[:30].strip("-") or "member"
    stem = f"{max(change.at for change in own):%Y-%m-%d}-{name}"
    # A damaged file has the name of what it should hold, and is left for its owner to see.
    salt = b""
    while os.path.lexists(file := folder / f"{stem}-{hashlib.sha256(data + salt).hexdigest()[:16]}.json"):
        salt += b"."
    try:
        if not folder.exists():  # The daemon's umask is for its own files, and these are the repository's.
            folder.mkdir()
            shutil.copymode(folder.parent, folder)
        copies.write(file, data)
        file.chmod(folder.stat().st_mode & 0o666)
    except OSError as error:
        raise CortexError(f"cannot write {file}: {error.strerror}; nothing is lost, so run it again") from None
    return file


def _opened(file: Path) -> tuple[str, list[object]]:
    if file.is_symlink() or not file.is_file():
        raise CortexError("it is not a regular file")
    if len(data := rows.file_bytes(file, MAX_BYTES + 1)) > MAX_BYTES:
        raise CortexError("it is over the limit of 16 MiB")
    document = rows.document("it", data)
    changes.check_format(document.get("format"))
    if not isinstance(author := document.get("author"), str) or not isinstance(listed := document.get("changes"), list):
        raise CortexError("it lacks its author or its list of changes")
    return author, listed
