"""Tables too large to read whole: their engine draws a sample, or runs the card and adds up the results."""
