"""Taking this machine's folders out of what leaves it."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from cortexd.core.database import Connection

_START, _END = r"(?:(?<![\w~}])|(?<=(?<!\S)-[A-Za-z])|(?<=\\[nt]))", r"(?![\w-]|\.\w)"
_AGENT_WORKTREE = r"(?:/\.claude/worktrees/[^/\s]+)?"
_HOMES, _NAME = r"(?:/mnt/[a-z]|/var|/export|/System/Volumes/Data)?/(?:home|Users)/", r"[\w@-]+(?:\.[\w@-]+)*"
# Those of images and build machines name nobody, and a command with one of them is the same for all.
_NOBODYS = r"(?!(?:app|appuser|node|runner|ubuntu|vscode|jovyan|linuxbrew|Shared)/)"
# Anyone's, as in a pasted log. With nothing under it, it is more likely a route.
_ANY_HOME = rf"{_HOMES}{_NOBODYS}{_NAME}(?=/)|\b[A-Z]:\\+Users\\+{_NAME}"


def checkouts(db: Connection, project: str) -> list[str]:
    """A session in a folder such as /tmp makes a project that owns nothing under it."""
    sql = """SELECT folder FROM checkout WHERE project = ?1 AND (kind = 'repository' OR folder GLOB '/?*/?*')
             UNION SELECT folder FROM share_checkout WHERE project = ?1"""
    return db.column(sql, project)


def remover(own: list[str]) -> Callable[[str], str]:
    """Gives what writes a project's own folders as `.`, and a home as `~`."""
    homes = {str(Path.home()), os.path.realpath(Path.home())} - {"/"}
    homes |= {found[0] for folder in own if (found := re.match(_HOMES + _NAME, folder))}
    deep = {home for home in homes if "/" in home[1:]}  # Unlike /root, these can stand for nothing else.
    dashed = {re.sub("[^A-Za-z0-9]", "-", home) for home in deep}  # As agents name the folders of their transcripts.
    in_checkout = re.compile(f"{_START}(?:{_any_of(set(own) - homes - {'/'})}){_AGENT_WORKTREE}{_END}")
    at_home = re.compile(
        rf"(?:{_START}(?:{_ANY_HOME}|{_any_of(homes)})|{_any_of(deep)}){_END}|(?<!\w)(?:{_any_of(dashed)})(?!\w)"
    )
    return lambda text: at_home.sub("~", in_checkout.sub(".", text))


def _any_of(folders: set[str]) -> str:
    return "|".join(map(re.escape, sorted(folders, key=len, reverse=True))) or "(?!)"
