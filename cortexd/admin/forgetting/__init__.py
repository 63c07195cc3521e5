"""Erasing a session, a project or a text for good. Their rows lie in every package."""
