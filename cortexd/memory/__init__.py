"""The one way to write an observation, and its life from then on: conflicts, importance, the archive."""
