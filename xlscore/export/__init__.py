"""A card as SQL or PMML."""
