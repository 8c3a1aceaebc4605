"""Keeping a card: recalibrating it on later loans, and comparing it with the one that it is to replace."""
