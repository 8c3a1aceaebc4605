"""A card that holds still: its bins, its scale and the analyst's pins, from one fit to the next."""
