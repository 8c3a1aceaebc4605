"""The use cases, written once for the command line, Python and the ribbon."""
