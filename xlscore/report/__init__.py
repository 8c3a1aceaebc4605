"""Sheets described without a host, and the editable ones read back."""
