"""The scorecard and DIPOL's piecewise model, and their JSON files."""
