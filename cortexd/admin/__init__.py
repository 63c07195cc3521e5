"""What spans all features: the daemon's health, and import."""
