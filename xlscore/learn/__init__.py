"""Arrays in, hyperplanes out. Nothing here knows of tables or Excel."""
