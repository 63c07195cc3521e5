"""The daemon's log: capped in size, and redacted."""

import contextlib
import json
import logging
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from cortex_client import launch
from cortex_client.errors import CortexError
from cortexd.core.redaction import redact
from cortexd.core.text import one_line

MAX_LOG_BYTES = 1 << 20
_LINE = "%(asctime)s %(levelname)s %(name)s: %(message)s"


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat()
        message = redact(super().format(record))
        return json.dumps({"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message})


def start(home: Path, level: str, format: str = "text", also_to_stderr: bool = True) -> None:
    file = RotatingFileHandler(launch.log_path(str(home)), maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8")
    handlers: list[logging.Handler] = [file, logging.StreamHandler(sys.stderr)] if also_to_stderr else [file]
    for handler in handlers:
        handler.setFormatter(_Json() if format == "json" else _Redacting(_LINE))
    # Libraries stay at `warning`: below it they log whole messages, prompts included.
    logging.basicConfig(handlers=handlers, level="ERROR" if level == "error" else "WARNING", force=True)
    logging.getLogger("cortexd").setLevel(level.upper())


def last_words(home: Path, error: Exception) -> None:
    """Why the daemon could not start, which may be that the settings for the log cannot be read."""
    with contextlib.suppress(OSError):
        start(home, "error", also_to_stderr=False)
        logging.getLogger("cortexd").error("cannot start: %s", error)


def rewrite(changed: Callable[[str], str]) -> None:
    """Pass each line that has been logged through `changed`."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, RotatingFileHandler) and handler.lock:
            with handler.lock:
                for file in filter(Path.exists, (Path(handler.baseFilename), Path(f"{handler.baseFilename}.1"))):
                    lines = file.read_text("utf-8", "replace").splitlines(keepends=True)
                    file.write_text("".join(map(changed, lines)), "utf-8")


def describe(error: BaseException) -> str:
    """An error in one line that is safe to store and to show."""
    return one_line(redact(str(error) if isinstance(error, CortexError) else f"{type(error).__name__}: {error}"), 400)
