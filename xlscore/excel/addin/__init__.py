"""The add-in file: its VBA and ribbon, and building, installing and checking it."""
