"""Loans over time: monthly histories, the horizon, and who is too young to have an outcome."""
