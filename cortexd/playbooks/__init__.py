"""Playbooks: what the sessions that solved one kind of task had in common."""
