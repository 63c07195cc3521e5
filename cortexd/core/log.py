"""The daemon's log: capped in size, and redacted."""

import json
import logging
import sys
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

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


def start(home: Path, level: str, format: str = "text") -> None:
    handlers: list[logging.Handler] = [
        RotatingFileHandler(home / "cortexd.log", maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8"),
        logging.StreamHandler(sys.stderr),
    ]
    for handler in handlers:
        handler.setFormatter(_Json() if format == "json" else _Redacting(_LINE))
    # Libraries stay at `warning`: below it they log whole messages, prompts included.
    logging.basicConfig(handlers=handlers, level="ERROR" if level == "error" else "WARNING", force=True)
    logging.getLogger("cortexd").setLevel(level.upper())


def describe(error: BaseException) -> str:
    """An error in one line that is safe to store and to show."""
    return one_line(redact(str(error) if isinstance(error, CortexError) else f"{type(error).__name__}: {error}"), 400)
