"""Files, data frames and rows in memory, each opened as a `Book`."""
