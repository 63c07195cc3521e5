"""A reader for each agent. It is given every record of a file, and passes over those that are not its agent's."""

from cortexd.history.agents import claude_code, codex

READERS = (claude_code.read, codex.read)
