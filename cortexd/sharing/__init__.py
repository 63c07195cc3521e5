"""Sharing a project with other stores. `git` and `team` move changes; all the rest serves both."""
