"""A fit that starts from an earlier card, and changes only what the analyst has changed."""
