"""The models, and how they score."""
