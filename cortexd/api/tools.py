"""Operations as MCP tools: their schemas, and Engram's way with arguments."""

import functools
import inspect
from typing import Any

import msgspec

from cortex_client.errors import CortexError
from cortex_client.protocol import Delete, GetContext, GetStats, Request, Search
from cortexd.api import engram_text
from cortexd.api.operations import Operations
from cortexd.core.feature import Caller

Kind = type[Request[Any]]

_ADMIN = {"mem_delete", "mem_stats", "mem_timeline"}
_READ_ONLY = {"mem_search", "mem_context", "mem_get_observation", "mem_suggest_topic_key", "mem_stats", "mem_timeline"}
_MOST_HITS = 20


def offered(operations: Operations, profile: str) -> dict[str, Kind]:
    """`profile` lists profiles and tool names. Unknown names are passed over, as Engram does."""
    every = set(operations.by_tool)
    profiles = {"all": every, "admin": _ADMIN, "agent": every - _ADMIN}
    chosen = {tool for name in profile.split(",") for tool in profiles.get(name.strip(), {name.strip()})} & every
    return {name: kind for name, kind in operations.by_tool.items() if name in (chosen or every)}


@functools.cache
def description(kind: Kind) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "object", "properties": _properties(kind)}
    if required := [field.name for field in msgspec.structs.fields(kind) if field.required]:
        schema["required"] = required
    hints = {"readOnlyHint": kind.tool in _READ_ONLY, "destructiveHint": kind is Delete, "openWorldHint": False}
    return {"name": kind.tool, "description": inspect.getdoc(kind), "inputSchema": schema, "annotations": hints}


async def call(operations: Operations, kind: Kind, arguments: dict[str, Any], caller: Caller) -> tuple[str, bool]:
    """The tool's text, and whether it is an error."""
    try:
        request, reply = await operations.run(_request(kind, arguments), caller)
        if named := getattr(request, "project", None):
            caller.named_projects.add(named.strip())
        text = engram_text.success(request, reply)
        if isinstance(request, GetContext):
            text = engram_text.with_stats(text, reply, (await operations.run(GetStats(), caller))[1])
    except CortexError as error:
        return engram_text.failure(kind, error), True
    return text, False


@functools.cache
def _properties(kind: Kind) -> dict[str, dict[str, str]]:
    """Flat, as Engram's are: a type and a description, with no defaults and no alternatives."""
    properties = {}
    for field in msgspec.structs.fields(kind):
        schema = msgspec.json.schema(field.type)
        schema = schema.get("anyOf", [schema])[0]
        properties[field.name] = schema | {"type": "number" if schema["type"] == "integer" else schema["type"]}
    return properties


def _request(kind: Kind, arguments: dict[str, Any]) -> Request[Any]:
    """An unknown argument is passed over, and a mistyped one counts as absent."""
    given: dict[str, Any] = {}
    for name, schema in _properties(kind).items():
        match schema["type"], arguments.get(name):
            case ("string", str(value)) | ("boolean", bool(value)):
                given[name] = value
            case "number", int(number) | float(number) if not isinstance(number, bool) and abs(number) < 2**63:
                given[name] = int(number)
    for name in description(kind)["inputSchema"].get("required", ()):
        if name not in given:
            raise CortexError(f"{name} is required", "invalid")
    if kind is Search:
        given["limit"] = min(given.get("limit", 0), _MOST_HITS)
    return kind(**given)
