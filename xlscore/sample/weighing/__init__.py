"""How much each row counts: its costs, its weight, and the customer that it shares with others."""
