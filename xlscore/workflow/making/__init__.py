"""From a sample to a finished model, with its policy and its record."""
