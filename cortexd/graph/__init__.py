"""Edges between observations, the entities that they mention, and walks over both."""
