"""What spans all features: health, projects, import and export."""
