"""What surrounds the press of a button in Excel, and the Self-test."""
