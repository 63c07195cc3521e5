"""Engram's files: its databases, exports and sync folders."""
