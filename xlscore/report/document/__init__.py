"""The model document: the sheets' content as running text, tables and charts, in chapters."""
