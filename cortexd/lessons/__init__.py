"""Lessons (anti-patterns): a failure, a change, and a pass of the same check."""
