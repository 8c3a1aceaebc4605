"""The card on a sheet: its range, reading it back, and the formulas that score with it."""
