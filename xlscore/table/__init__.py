"""A grid of cells becomes typed columns: finding the header and reading the values."""
