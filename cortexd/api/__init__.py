"""The doors: RPC, MCP and hooks. No decisions are made here."""
