"""How a tool words its reply, and the pieces that several tools share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from cortexd.core.text import one_line

Kind = type[p.Request[Any]]

_STANDING = {
    "supersedes": "supersedes",
    "superseded_by": "superseded_by",
    "conflicts": "conflicts",
    "may_conflict": "may conflict with",
}


@dataclass(frozen=True)
class Voice:
    success: Callable[..., object]
    """From the request and its reply: text, or what is sent as JSON."""
    failure: Callable[[CortexError], object] = str
    unknown_id: Callable[[Any], str] | None = None
    """For the tools with which Engram succeeds on an id that it does not know."""
    also: p.Request[Any] | None = None
    """A second request, whose reply `success` is given too."""


def as_text(reply: object) -> str:
    return reply if isinstance(reply, str) else msgspec.json.encode(reply).decode()


def named(id: int, title: str) -> str:
    return f"#{id} ({one_line(title, 100)})"


def standing(other: p.Standing) -> str:
    unjudged = f", judgment_id {other.judgment_id}" if other.relation == "may_conflict" else ""
    return f"{_STANDING[other.relation]}: {named(other.id, other.title)}{unjudged}"
