"""An edit of someone else's JSON settings: merged, backed up, written whole or not at all, and reversible."""

import copy
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cortex_client.errors import CortexError

Document = dict[str, Any]
Change = Callable[[Document], None]


@dataclass
class JsonEdit:
    path: Path
    preview: list[str]
    add: Change | None
    """Puts Cortex's entries in, in place of any older ones. None to take them out."""
    take_out: Change

    @property
    def backup(self) -> Path:
        return self.path.with_name(f"{self.path.name}.before-cortex")

    def is_needed(self) -> bool:
        document = load(self.path)
        return self._changed(document, self.add or self.take_out) != document

    def apply(self) -> None:
        """Reads the file anew, since its owner may have written it while the preview was on the screen."""
        original = _read(self.path)
        document = _parse(self.path, original)
        changed = self._changed(document, self.add or self.take_out)
        try:
            if self.add:
                if original is not None and self._changed(document, self.take_out) == document:
                    shutil.copy2(self.path, self.backup)
                _write(self.path, _like(original, changed))
            else:
                self._undo(original, changed)
        except OSError as error:
            raise CortexError(f"cannot write {self.path}: {error.strerror}; it is unchanged") from None

    def _undo(self, original: bytes | None, without: Document) -> None:
        before = _read(self.backup)
        if before is not None and _pruned(without) == _pruned(_parse(self.backup, before)):
            _write(self.path, before)  # Nothing else has changed since, so every byte can be as it was.
        elif before is None and not without and not self.path.is_symlink():
            self.path.unlink()
        else:
            _write(self.path, _like(original, without))
        self.backup.unlink(missing_ok=True)

    def _changed(self, document: Document, change: Change) -> Document:
        result = copy.deepcopy(document)
        try:
            change(result)
        except ValueError as error:
            raise CortexError(f"{self.path}: {error}; it was left alone") from None
        return result


def load(path: Path) -> Document:
    return _parse(path, _read(path))


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise CortexError(f"cannot read {path}: {error.strerror}") from None


def _parse(path: Path, data: bytes | None) -> Document:
    try:
        document = json.loads(data) if data and data.strip() else {}
    except ValueError as error:
        raise CortexError(f"{path} is not valid JSON ({error}), so it was left alone; mend it and try again") from None
    if not isinstance(document, dict):
        raise CortexError(f"{path} does not hold a JSON object, so it was left alone")
    return document


def _pruned(document: Document) -> Document:
    """Taking entries out also takes the containers that they leave empty, even one that was there before."""
    kept = {key: _pruned(value) if isinstance(value, dict) else value for key, value in document.items()}
    return {key: value for key, value in kept.items() if value not in ({}, [])}


def _like(original: bytes | None, document: Document) -> bytes:
    """The document with the indentation and line ends of the original."""
    indented = re.search(rb'\n([ \t]+)"', original or b"")
    text = json.dumps(document, indent=indented[1].decode() if indented else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n" if b"\r\n" in (original or b"") else "\n").encode(errors="backslashreplace")


def _write(path: Path, data: bytes) -> None:
    target = path.resolve()  # A symbolic link stays one.
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        with open(os.open(draft := Path(scratch, target.name), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
