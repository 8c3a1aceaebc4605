"""The small language of costs, weights, rules, filters and derived columns."""
