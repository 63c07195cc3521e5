"""Telling the user, as a session starts, that Cortex is not working. Once a day at most, however often it fails."""

import contextlib
import time
from pathlib import Path

from cortexd.core.text import one_line

_QUIET_SECONDS = 24 * 3600


class Alarm:
    def __init__(self, home: Path) -> None:
        self._file, self._raised_at = home / "last-alarm", 0.0

    def raised_for(self, problems: list[str]) -> dict[str, object]:
        """The field of a hook's answer that every agent shows to the user, and not to the model."""
        with contextlib.suppress(OSError):
            self._raised_at = max(self._raised_at, self._file.stat().st_mtime)
        if not problems or 0 <= time.time() - self._raised_at < _QUIET_SECONDS:
            return {}
        self._raised_at = time.time()
        with contextlib.suppress(OSError):  # That may be the problem.
            self._file.touch()
        cause = one_line(problems[0], 400).rstrip(".")
        return {"systemMessage": f"Cortex is not working as it should: {cause}. `cortexctl doctor` says more."}
