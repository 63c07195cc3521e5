"""Codex: MCP, hooks and history."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from cortex_client.setup.agent import Agent, Obstacle, folder
from cortex_client.setup.document import Document, Keys
from cortex_client.setup.entries import SERVER, Event, Hooks, Server
from cortex_client.setup.json_document import Json
from cortex_client.setup.settings_file import SettingsFile
from cortex_client.setup.toml_document import Toml

NAME = "codex"
_EVENTS = [
    Event("SessionStart"),
    Event("SubagentStart"),
    Event("UserPromptSubmit"),
    Event("PreToolUse", "Bash"),
    Event("PostToolUse", "Bash"),
    Event("Stop"),
    Event("SessionEnd", timeout=3),  # Codex warns of a longer one.
]
# Codex hands a server only the variables that are named. No approval is given here: it goes by the tools' annotations,
# and so asks only before one that destroys.
_SERVER_FIELDS = {"env_vars": ["CORTEX_OFF"]}


def agent(tools: str) -> Agent:
    home = folder("CODEX_HOME", "~/.codex")
    hooks = SettingsFile(home / "hooks.json", Json, [Hooks(NAME, _EVENTS)])
    config = SettingsFile(home / "config.toml", Toml, [Server("mcp_servers", tools, _SERVER_FIELDS)])
    history = [home / "sessions", home / "archived_sessions"]
    return Agent(NAME, "Codex", ["codex"], home, [hooks, config], history, lambda: _obstacles(hooks, config))


def _obstacles(hooks: SettingsFile, config: SettingsFile) -> Iterator[Obstacle]:
    settings, defined = config.load(), hooks.load()
    for flag in ("hooks", "codex_hooks"):
        if settings.get("features", flag) is False:
            yield Obstacle("its hooks are switched off", f"Take features.{flag} out of {config.path}.")
    if settings.get("mcp_servers", SERVER, "enabled") is False:
        yield Obstacle("the MCP server is switched off", f"Take mcp_servers.{SERVER}.enabled out of {config.path}.")
    reviews = {keys: _review(hooks, settings, keys) for keys in hooks.entries[0].found(defined)}
    if any(review.get("enabled") is False for review in reviews.values()):
        yield Obstacle("some of Cortex's hooks are switched off", "In Codex, run /hooks and switch them on.")
    if any(review.get("trusted_hash") != _hash(defined, keys) for keys, review in reviews.items()):
        remedy = "In Codex, run /hooks and trust Cortex's hooks. Until then Codex skips them, and does not say so."
        yield Obstacle("its hooks are not trusted yet", remedy, is_expected=True)


def _review(hooks: SettingsFile, settings: Document, keys: Keys) -> dict[str, Any]:
    """What Codex has noted of a hook, under its file and its place there."""
    for path in (hooks.path, hooks.path.parent.resolve() / hooks.path.name):
        if isinstance(noted := settings.get("hooks", "state", f"{path}:{_event(keys)}:{keys[2]}:{keys[4]}"), dict):
            return noted
    return {}


def _hash(defined: Document, keys: Keys) -> str:
    """As Codex 0.177 reports it for a hook that has a timeout."""
    matcher = defined.get(*keys[:3], "matcher")
    group = {"event_name": _event(keys), "hooks": [{"async": False} | defined.get(*keys)]}
    identity = group | ({"matcher": matcher} if matcher else {})
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _event(keys: Keys) -> str:
    return re.sub(r"\B(?=[A-Z])", "_", str(keys[1])).lower()
