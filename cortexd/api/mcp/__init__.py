"""The MCP door: operations as tools, and the words in which each answers."""
