"""Taking this machine's folders out of what leaves it."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from cortexd.core.database import Connection

_START, _END = r"(?:(?<![\w.~}-])|(?<=(?<!\S)-[A-Za-z]))", r"(?![\w-]|\.\w)"
_AGENT_WORKTREE = r"(?:/\.claude/worktrees/[^/\s]+)?"
# Anyone's, since a lesson may have been learnt in a container, or from a pasted log.
_ANY_HOME = r"(?:/mnt/[a-z]|/var|/export)?/(?:home|Users)/[\w@-]+(?:\.[\w@-]+)*|\b[A-Z]:\\+Users\\+[\w-]+(?:\.[\w-]+)*"


def checkouts(db: Connection, project: str) -> list[str]:
    """A session in a folder such as /tmp makes a project that owns nothing under it."""
    sql = """SELECT folder FROM checkout WHERE project = ?1 AND (kind = 'repository' OR folder GLOB '/?*/?*')
             UNION SELECT folder FROM share_checkout WHERE project = ?1"""
    return db.column(sql, project)


def remover(own: list[str]) -> Callable[[str], str]:
    """Gives what writes a project's own folders as `.`, and a home as `~`."""
    homes = {str(Path.home()), os.path.realpath(Path.home())} - {"/"}
    in_checkout = re.compile(f"{_START}(?:{_any_of(set(own) - homes - {'/'})}){_AGENT_WORKTREE}{_END}")
    at_home = re.compile(f"{_START}(?:{_any_of(homes)}|{_ANY_HOME}){_END}")
    # As agents name the folders of their transcripts.
    dashed = re.compile(
        rf"(?<!\w)(?:{_any_of({re.sub('[^A-Za-z0-9]', '-', home) for home in homes if '/' in home[1:]})})(?!\w)"
    )
    return lambda text: dashed.sub("~", at_home.sub("~", in_checkout.sub(".", text)))


def _any_of(folders: set[str]) -> str:
    return "|".join(map(re.escape, sorted(folders, key=len, reverse=True))) or "(?!)"
