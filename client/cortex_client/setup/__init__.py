"""Connecting agents: a module for each, and careful edits of their settings."""
