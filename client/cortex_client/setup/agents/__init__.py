"""The agents that `setup` connects. A new one is a module here, and a line below."""

from cortex_client.setup.agent import Agent
from cortex_client.setup.agents import claude_code, codex, cursor, gemini, opencode, vscode

_DESCRIBED = {
    claude_code.NAME: claude_code.agent,
    codex.NAME: codex.agent,
    gemini.NAME: gemini.agent,
    opencode.NAME: opencode.agent,
    cursor.NAME: cursor.agent,
    vscode.NAME: vscode.agent,
}
NAMES = tuple(_DESCRIBED)


def known(tools: str = "") -> list[Agent]:
    """`tools` are those that the MCP server is to offer. Empty keeps the user's choice."""
    return [describe(tools) for describe in _DESCRIBED.values()]
