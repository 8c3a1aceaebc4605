"""A sample and options become a model."""
