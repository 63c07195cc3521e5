"""The HTTP door: operations as routes under /api, and Engram's Classic routes on top of the same operations."""
