"""Whether a card still works: counts of a later table, the figures that follow from them, and a verdict."""
