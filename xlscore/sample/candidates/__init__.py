"""Which columns may get points, and why each of the others may not."""
