"""Another table's rows, matched to the loans by a key."""
