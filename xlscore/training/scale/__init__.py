"""From weights to whole points, a cut-off and the odds."""
