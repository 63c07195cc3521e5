"""The rows: observations, sessions, prompts, projects and the change log."""
