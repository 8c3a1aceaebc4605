"""Cost-sensitive credit scorecards for Excel."""
