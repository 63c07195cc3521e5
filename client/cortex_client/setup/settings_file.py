"""An edit of someone else's settings: merged, backed up and reversible."""

import functools
import shutil
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cortex_client.errors import CortexError
from cortex_client.setup import files
from cortex_client.setup.command import Command
from cortex_client.setup.document import Document
from cortex_client.setup.entries import Entry, take_out


@dataclass
class SettingsFile:
    path: Path
    format: type[Document]
    entries: list[Entry]

    @property
    def backup(self) -> Path:
        return self.path.with_name(f"{self.path.name}.before-cortex")

    def load(self) -> Document:
        return self._parse(files.read(self.path))

    def commands(self, document: Document) -> list[Command]:
        return [command for entry in self.entries for command in entry.found(document).values()]

    def holds_cortex(self) -> bool:
        """Of a file that does not parse, the text has to tell."""
        try:
            data = files.read(self.path) or b""
        except CortexError:
            return False
        try:
            return bool(self.commands(self._parse(data)))
        except CortexError:
            return b"cortex-mcp" in data or b"cortex-hook" in data

    def added(self, data: bytes | None) -> bytes:
        return self._edited(data, *(entry.add for entry in self.entries))

    def removed(self, data: bytes) -> bytes | None:
        """None if there was no such file before, and nothing else is in it."""
        original = files.read(self.backup)
        without = self._without(data, original)
        try:
            is_untouched = without == self._without(self.added(original), original)
        except CortexError:
            return without
        # The backup knows what the text cannot tell, such as whether `{}` had a space in it.
        return original if is_untouched and (original is not None or not self.path.is_symlink()) else without

    def change(self, edit: Callable[[Document], None]) -> None:
        try:
            while not self.swap(data := files.read(self.path), self._edited(data, edit)):
                pass
        except OSError as error:
            raise CortexError(f"cannot write {self.path}: {error.strerror}") from None

    def swap(self, old: bytes | None, new: bytes | None) -> bool:
        """False if it no longer holds `old`. A running Claude Code writes its state, of many megabytes, at any time."""
        if new is not None and new != old:
            return files.write(self.path, new, if_still=lambda: files.read(self.path) == old)
        if (is_unchanged := files.read(self.path) == old) and new is None:
            files.delete(self.path)
        return is_unchanged

    def _without(self, data: bytes, original: bytes | None) -> bytes:
        try:
            before = self._parse(original)
        except CortexError:
            before = self._parse(None)
        return self._edited(data, *(functools.partial(take_out, entry, before=before) for entry in self.entries))

    def _edited(self, data: bytes | None, *edits: Callable[[Document], None]) -> bytes:
        document = self._parse(data)
        try:
            for edit in edits:
                edit(document)
            return BOM_UTF8 * (data or b"").startswith(BOM_UTF8) + document.text.encode()
        except ValueError as error:
            raise CortexError(f"{self.path} was left alone: {error}") from None

    def _parse(self, data: bytes | None) -> Document:
        try:
            return self.format((data or b"").decode("utf-8-sig"))
        except UnicodeDecodeError:
            cause = "is not UTF-8 text"
        except (ValueError, RecursionError) as error:
            cause = f"is not valid {self.format.language} ({error})"
        raise CortexError(f"{self.path} {cause}, so it was left alone; mend it and try again")


@dataclass
class Edit:
    """Each step reads the file anew, since its owner may write it while the preview is on the screen."""

    file: SettingsFile
    remove: bool

    @property
    def title(self) -> str:
        return str(self.file.path)

    @property
    def preview(self) -> list[str]:
        if not self.remove:
            return [line for entry in self.file.entries for line in entry.preview(self.file.load())]
        if not self.file.holds_cortex():
            return [f"- its backup, {self.file.backup.name}"]
        return [f"- {entry.noun}" for entry in self.file.entries if entry.found(self.file.load())]

    def is_needed(self) -> bool:
        if self.remove and not self.file.holds_cortex():
            return self._has_only_backup()
        data = files.read(self.file.path)
        if self._changed(data) == data:
            return False
        files.check_writable(self.file.path)
        return True

    def apply(self) -> None:
        while not self._attempt():
            pass

    def _attempt(self) -> bool:
        path, backup = self.file.path, self.file.backup
        data, is_bare = files.read(path), not self.file.holds_cortex()
        changed = data if self.remove and is_bare else self._changed(data)
        try:
            if is_bare and not self.remove:
                backup.unlink(missing_ok=True)
                if data is not None:
                    shutil.copy2(path, backup)
            if (is_done := self.file.swap(data, changed)) and self.remove:
                backup.unlink(missing_ok=True)
        except OSError as error:
            if is_bare and not self.remove and backup.exists():
                backup.unlink()
            raise CortexError(f"cannot write {path}: {error.strerror}; mend that and try again") from None
        return is_done

    def _changed(self, data: bytes | None) -> bytes | None:
        return self.file.removed(data or b"") if self.remove else self.file.added(data)

    def _has_only_backup(self) -> bool:
        """Of a file that is gone or broken, the backup may be all that the user has left."""
        try:
            return self.file.backup.exists() and bool(self.file.load().text)
        except (CortexError, OSError):
            return False
