"""How an agent's settings start one of Cortex's programs."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from typing import Self

from cortex_client import hook, launch

# Agents expand $NAME, ${NAME} or {env:NAME} in their settings, each in its own way, and most have no escape for it.
_EXPANDED = re.compile(r"[${]")
_HOME = "CORTEX_HOME="


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    home: str | None
    """None leaves it to the default."""

    @classmethod
    def here(cls, *words: str) -> Self:
        return cls(words, launch.default_home() if os.environ.get("CORTEX_HOME") else None)

    @classmethod
    def parse(cls, line: str) -> Self:
        """The first command of a line of shell."""
        try:
            words = shlex.split(line)
        except ValueError:
            words = []
        home = words.pop(0).removeprefix(_HOME) if words and words[0].startswith(_HOME) else None
        end = next((index for index, word in enumerate(words) if word in ("2>/dev/null", "||")), None)
        return cls(tuple(words[words[:1] == ["exec"] : end]) or ("",), home)

    @property
    def store(self) -> str:
        return os.path.realpath(os.path.expanduser(self.home or "~/.cortex"))

    @property
    def paths(self) -> list[str]:
        return [word for word in self.words if os.path.isabs(word)] or [shutil.which(self.words[0]) or self.words[0]]

    def needs_shell(self) -> bool:
        return any(map(_EXPANDED.search, (*self.words, self.home or "")))

    def line(self, *before: str) -> str:
        variable = [_HOME + _quoted(self.home)] if self.home else []
        return " ".join([*variable, *before, *map(_quoted, self.words)])

    def is_installed_with(self, other: Self) -> bool:
        """One installation has several names for its interpreter, and may be reached through links."""
        return all(map(os.path.exists, self.paths)) and os.path.realpath(self.paths[-1]) in (
            os.path.realpath(other.paths[-1]),
            os.path.realpath(program("cortex-hook")),
        )


def hook_words(agent: str) -> tuple[str, ...]:
    return sys.executable, "-I", "-S", hook.__file__, agent


def program(name: str) -> str:
    """Where one of Cortex's programs is, or should be."""
    folders = sysconfig.get_path("scripts"), os.path.dirname(os.path.realpath(sys.argv[0]))
    return shutil.which(name, path=os.pathsep.join(folders)) or os.path.join(folders[0], name)


def _quoted(word: str) -> str:
    """An empty pair of quotes, which the shell drops, keeps the agent from seeing a variable."""
    return _EXPANDED.sub(r"\g<0>''", shlex.quote(word))
