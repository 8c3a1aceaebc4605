"""From binned rows to a weight for each bin."""
