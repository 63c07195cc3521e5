"""The two things that Cortex puts into an agent's settings, and how it knows them again."""

import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from cortex_client.setup.command import Command, hook_words, program
from cortex_client.setup.document import Document, Keys

SERVER = "cortex"
_MARK = "# cortex-hook"


class Entry(Protocol):
    @property
    def noun(self) -> str: ...

    def found(self, document: Document) -> dict[Keys, Command]:
        """Where Cortex's own are, and what each starts."""

    def wanted(self, document: Document) -> Command: ...

    def preview(self, document: Document) -> list[str]: ...

    def add(self, document: Document) -> None:
        """Put in what is missing, and mend what is there. What the user has added to an entry stays."""


class Event(NamedTuple):
    name: str
    tool: str | None = None
    """The tool that it is limited to."""
    timeout: int = 5


@dataclass
class Hooks:
    """In Claude Code's shape, which other agents have taken over."""

    agent: str
    events: list[Event]
    fields: Mapping[str, object] = field(default_factory=dict)
    noun = "Cortex's hooks"

    def found(self, document: Document) -> dict[Keys, Command]:
        lines = {keys: str(document.get(*keys, "command")) for keys in all_hooks(document)}
        return {keys: Command.parse(line) for keys, line in lines.items() if self._is_own(line)}

    def wanted(self, document: Document) -> Command:
        return Command.here(*hook_words(self.agent))

    def preview(self, document: Document) -> list[str]:
        return [f"+ hooks for {', '.join(event.name for event in self.events)}:", f"    {self._line(document)}"]

    def add(self, document: Document) -> None:
        found, wanted, line = self.found(document), self.wanted(document), self._line(document)
        for keys, command in found.items():
            # One that works is not reworded, since Codex would stop trusting it.
            if not command.is_installed_with(wanted) or command.store != wanted.store:
                document.put((*keys, "command"), line)
        for event in self.events:
            if not any(keys[1] == event.name for keys in found):
                hook = {**self.fields, "type": "command", "command": line, "timeout": event.timeout}
                matcher = {"matcher": event.tool} if event.tool else {}
                place = "hooks", event.name, len(_indexes(document, "hooks", event.name))
                document.put(place, {**matcher, "hooks": [hook]})

    def _line(self, document: Document) -> str:
        """Silent and successful even once Cortex is deleted: Python would exit 2, which to an agent means "block"."""
        return f"{self.wanted(document).line()} 2>/dev/null || true {_MARK}"

    def _is_own(self, line: str) -> bool:
        first, *rest = Command.parse(line).words
        return line.endswith(_MARK) or (os.path.basename(first), rest) == ("cortex-hook", [self.agent])


@dataclass
class Server:
    section: str
    tools: str
    """Empty keeps the choice that the user has made before."""
    fields: Mapping[str, object] = field(default_factory=dict)
    """Further ones that the agent needs. A list gains these items, and any other value is set if there is none."""
    variables: str = "env"
    has_args: bool = True
    """Or else `command` is a list that includes them."""
    noun = f"the MCP server {SERVER}"

    def found(self, document: Document) -> dict[Keys, Command]:
        keys = self.section, SERVER
        first, rest = document.get(*keys, "command"), document.get(*keys, "args")
        home = document.get(*keys, self.variables, "CORTEX_HOME")
        match first if isinstance(first, list) else [first, *(rest if isinstance(rest, list) else [])]:
            case ["/bin/sh", "-c", str(line)]:
                command = Command.parse(line)
            case words:
                command = Command(tuple(map(str, words)) or ("",), str(home) if home else None)
        return {keys: command} if os.path.basename(command.words[0]) == "cortex-mcp" else {}

    def wanted(self, document: Document) -> Command:
        so_far = [word for command in self.found(document).values() for word in command.words[1:]]
        arguments = so_far if so_far and not self.tools else ["--tools", self.tools or "core"]
        return Command.here(program("cortex-mcp"), *arguments)

    def preview(self, document: Document) -> list[str]:
        return [f"+ {self.noun}:", f"    {shlex.join(self.wanted(document).words)}"]

    def add(self, document: Document) -> None:
        keys, wanted = (self.section, SERVER), self.wanted(document)
        if not os.path.exists(wanted.words[0]):
            raise ValueError("cortex-mcp is not installed beside cortexctl, so Cortex must be installed again")
        words, home = list(wanted.words), wanted.home
        if wanted.needs_shell():
            words, home = ["/bin/sh", "-c", wanted.line("exec")], None
        start = {"command": words[0], "args": words[1:]} if self.has_args else {"command": words}
        if document.get(*keys) is None:
            document.put(keys, {**start, **self.fields, **({self.variables: {"CORTEX_HOME": home}} if home else {})})
            return
        if not (held := self.found(document).get(keys)):
            raise ValueError(f"another program's MCP server is named {SERVER}, and would have to be renamed first")
        if not held.is_installed_with(wanted) or (held.store, held.words[1:]) != (wanted.store, wanted.words[1:]):
            for name, value in start.items():
                document.put((*keys, name), value)
            if home:
                document.put((*keys, self.variables, "CORTEX_HOME"), home)
            else:
                document.drop((*keys, self.variables, "CORTEX_HOME"))
        for name, default in self.fields.items():
            document.put((*keys, name), _merged(document.get(*keys, name), default))


def take_out(entry: Entry, document: Document, before: Document) -> None:
    """A container goes too if that leaves it empty, unless it was there `before` Cortex."""
    for keys in reversed(entry.found(document)):
        document.drop(keys)
        while (keys := keys[:-1]) and document.get(*keys) in ({}, []):
            if isinstance(keys[-2:][0], int):  # A group of hooks, which is nothing without them.
                keys = keys[:-1]
            elif before.get(*keys) is not None:
                break
            document.drop(keys)


def all_hooks(document: Document) -> Iterator[Keys]:
    for event in events if isinstance(events := document.get("hooks"), dict) else ():
        for group in _indexes(document, "hooks", event):
            for index in _indexes(document, "hooks", event, group, "hooks"):
                yield "hooks", event, group, "hooks", index


def _indexes(document: Document, *keys: str | int) -> range:
    return range(len(items) if isinstance(items := document.get(*keys), list) else 0)


def _merged(held: Any, default: object) -> object:
    if isinstance(held, list) and isinstance(default, list):
        return held + [item for item in default if item not in held]
    return default if held is None else held
