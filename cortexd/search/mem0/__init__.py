"""Mem0 as a backend: it holds a copy of each live observation, and what it finds joins the ranking."""
