"""The model document: a report on one card, written from its figures and described without a host."""
