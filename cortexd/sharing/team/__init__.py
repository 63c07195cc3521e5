"""Sharing through a PostgreSQL database, the hub."""
