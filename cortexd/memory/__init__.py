"""Saving, editing and deleting: the one way to write an observation."""
