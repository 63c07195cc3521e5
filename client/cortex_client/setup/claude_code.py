"""What Cortex puts into Claude Code's settings, and how it knows its own entries again."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

from cortex_client import hook, launch
from cortex_client.errors import CortexError
from cortex_client.setup.json_file import Document, JsonEdit, load

HOOK_COMMAND = (sys.executable, "-I", "-S", hook.__file__, "claude-code")

_SERVER = "cortex"
_MARK = "# cortex-hook"
# Each event, with the tool that it is limited to.
_EVENTS = {
    "SessionStart": None,
    "SubagentStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "Bash",
    "PostToolUse": "Bash",
    "PostToolUseFailure": None,
    "Stop": None,
    "SessionEnd": None,
}
_TIMEOUT_SECONDS = 5


def history_folder() -> Path:
    return _config_folder() / "projects"


def edits(remove: bool, tools: str) -> list[JsonEdit]:
    settings = _config_folder() / "settings.json"
    state = (_config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    if remove:
        return [
            JsonEdit(settings, ["- Cortex's hooks"], None, _take_out_hooks),
            JsonEdit(state, [f"- the MCP server {_SERVER}"], None, _take_out_server),
        ]
    line, server = _hook_line(), _server(["--tools", tools] if tools else _arguments_so_far(state))
    hooks_preview = [f"+ a hook for {', '.join(_EVENTS)}:", f"    {line}"]
    server_preview = [f"+ the MCP server {_SERVER}:", f"    {shlex.join([server['command'], *server['args']])}"]
    return [
        JsonEdit(settings, hooks_preview, lambda document: _add_hooks(document, line), _take_out_hooks),
        JsonEdit(state, server_preview, lambda document: _add_server(document, server), _take_out_server),
    ]


def hooks_are_off() -> bool:
    return bool(load(_config_folder() / "settings.json").get("disableAllHooks"))


def _config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def _environment() -> dict[str, str]:
    return {"CORTEX_HOME": launch.default_home()} if os.environ.get("CORTEX_HOME") else {}


def _hook_line() -> str:
    """Silent and successful even once Cortex is deleted: Python would exit 2, which to Claude Code means "block"."""
    variables = "".join(f"{name}={shlex.quote(value)} " for name, value in _environment().items())
    return f"{variables}{shlex.join(HOOK_COMMAND)} 2>/dev/null || true {_MARK}"


def _arguments_so_far(state: Path) -> list[str]:
    """A choice of tools that the user has made holds until they make another."""
    match load(state).get("mcpServers"):
        case {"cortex": {"args": list(arguments)} as server} if arguments and _is_own_server(server):
            return [str(argument) for argument in arguments]
    return ["--tools", "core"]


def _server(arguments: list[str]) -> Document:
    beside = os.pathsep.join([sysconfig.get_path("scripts"), os.path.dirname(os.path.abspath(sys.argv[0]))])
    if not (program := shutil.which("cortex-mcp", path=beside)):
        raise CortexError("cortex-mcp is not installed beside cortexctl; install Cortex again")
    return {"type": "stdio", "command": program, "args": arguments, "env": _environment()}


def _member(parent: Document, key: str, shape: type) -> Any:
    if not isinstance(value := parent.setdefault(key, shape()), shape):
        raise ValueError(f"{key} is not {'a list' if shape is list else 'an object'}")
    return value


def _own_hooks(group: Any) -> list[Document]:
    entries = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(entries, list):
        return []
    return [entry for entry in entries if isinstance(entry, dict) and str(entry.get("command")).endswith(_MARK)]


def _add_hooks(document: Document, line: str) -> None:
    for event, tool in _EVENTS.items():
        groups = _member(_member(document, "hooks", dict), event, list)
        installed = [entry for group in groups for entry in _own_hooks(group)]
        for entry in installed:
            entry["command"] = line
        for group in groups if not tool else ():
            if _own_hooks(group) and _own_hooks(group) == group["hooks"]:  # An earlier setup may have limited it.
                group.pop("matcher", None)
        if not installed:
            matcher = {"matcher": tool} if tool else {}
            groups.append({**matcher, "hooks": [{"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}]})


def _take_out_hooks(document: Document) -> None:
    """Containers go only if Cortex's entries were all that they held."""
    hooks = document.get("hooks")
    for event, groups in list(hooks.items()) if isinstance(hooks, dict) else []:
        for group in filter(_own_hooks, list(groups) if isinstance(groups, list) else []):
            group["hooks"] = [entry for entry in group["hooks"] if entry not in _own_hooks(group)]
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del document["hooks"][event]
            if not hooks:
                del document["hooks"]


def _is_own_server(server: Any) -> bool:
    return isinstance(server, dict) and os.path.basename(str(server.get("command"))) == "cortex-mcp"


def _add_server(document: Document, server: Document) -> None:
    servers = _member(document, "mcpServers", dict)
    if _SERVER in servers and not _is_own_server(servers[_SERVER]):
        raise ValueError(f"another program's MCP server is named {_SERVER}, and would have to be renamed first")
    held = servers.get(_SERVER, {})
    servers[_SERVER] = held | server | {"env": _member(held, "env", dict) | server["env"]}


def _take_out_server(document: Document) -> None:
    servers = document.get("mcpServers")
    if isinstance(servers, dict) and _is_own_server(servers.get(_SERVER)):
        del servers[_SERVER]
        if not servers:
            del document["mcpServers"]
