"""The sheets of evidence and settings."""
