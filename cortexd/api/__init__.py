"""The doors: RPC, MCP, HTTP and hooks. No decisions are made here."""
