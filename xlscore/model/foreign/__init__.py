"""Cards that were made elsewhere."""
