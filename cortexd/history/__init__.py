"""Agents' transcripts, read into sessions, prompts, steps and digests."""
