"""How good a model is: held-out figures, bounds, stability and warnings."""
