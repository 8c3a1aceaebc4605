"""Giving each predictor its bins."""
