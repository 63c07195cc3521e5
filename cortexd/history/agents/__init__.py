"""A reader for each agent. It is given every record of a file, and passes over those that are not its agent's.

OpenCode keeps a database instead, and its reader is given that.
"""

from cortexd.history.agents import claude_code, codex, gemini

READERS = (claude_code.read, codex.read, gemini.read)
