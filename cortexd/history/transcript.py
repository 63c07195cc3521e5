"""Finding transcript files, and reading one in batches from where the last batch ended."""

import gzip
import hashlib
import io
import json
import os
from collections.abc import Iterator

import msgspec

from cortexd.core.text import storable
from cortexd.history.agents import READERS
from cortexd.history.model import Batch, Cursor, Session, Step
from cortexd.history.recorder import Recorder

SUFFIXES = (".jsonl", ".jsonl.gz")
MAX_LINE_BYTES = 64 << 20
_BATCH_BYTES = 4 << 20
_HEAD_BYTES = 4096


def find(path: str) -> dict[str, str]:
    """The stamp of each transcript at or under `path`, with those of its subagents: sessions first, newest first."""
    found = []
    for file in _walk(os.path.realpath(path)):
        if os.path.isfile(file) and (mark := stamp(file)):
            found.append((not os.path.basename(file).startswith("agent-"), mark, file))
    return {file: mark for _, mark, file in sorted(found, reverse=True)}


def stamp(path: str) -> str | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_mtime_ns:020} {status.st_size}"


def read(path: str, cursor: Cursor) -> Batch:
    with gzip.open(path) if path.endswith(".gz") else open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
        file.seek(max(cursor.offset - 1, 0))
        if cursor.offset and (not file.read(1) or _hash(head[: cursor.offset]) != cursor.head):
            cursor = Cursor()  # It has been replaced or shortened. What was read before is known by its uids.
        file.seek(cursor.offset)
        batch = Batch(cursor)
        _read_lines(file, batch)
    cursor.head = _hash(head[: cursor.offset])
    return batch


def tail(path: str, offset: int | None) -> tuple[int, list[Step], bool]:
    """Where a live transcript ends, its steps since `offset`, and whether the user has spoken since."""
    batch = Batch(Cursor(offset or 0, session=Session("", "", "")))
    if not os.path.isfile(path) or not path.endswith(".jsonl"):
        return 0, [], False
    with open(path, "rb") as file:
        if offset is None:
            return file.seek(0, os.SEEK_END), [], False
        file.seek(offset)
        _read_lines(file, batch)
    return batch.cursor.offset, batch.steps, any(message.speaker == "user" for message in batch.messages)


def _read_lines(file: io.BufferedIOBase, batch: Batch) -> None:
    recorder, stop_at = Recorder(batch), batch.cursor.offset + _BATCH_BYTES
    while batch.cursor.offset < stop_at:
        line = file.readline(MAX_LINE_BYTES + 1)
        understood = len(line) <= MAX_LINE_BYTES and _record(line, recorder)
        while len(line) > MAX_LINE_BYTES and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE_BYTES + 1)
        if not line or not (understood or line.endswith(b"\n")):
            batch.at_end = True  # An unfinished line is being written, and is read next time.
            return
        batch.skipped += not understood
        batch.cursor.offset = file.tell()


def _record(line: bytes, recorder: Recorder) -> bool:
    if not line.strip():
        return True
    try:
        record = msgspec.convert(json.loads(line), dict)
        for reader in READERS:
            reader(record, recorder)
    except (ValueError, OverflowError, RecursionError):
        return False
    return True


def _walk(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        path = os.path.join(path.removesuffix(".gz").removesuffix(".jsonl"), "subagents")
    for folder, _, names in os.walk(path):
        # A name that is not UTF-8 cannot be stored, and no agent makes one.
        files = (os.path.join(folder, name) for name in names if name.lower().endswith(SUFFIXES))
        yield from (file for file in files if storable(file) == file)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
