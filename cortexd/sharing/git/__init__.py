"""Sharing by files in the repository."""
