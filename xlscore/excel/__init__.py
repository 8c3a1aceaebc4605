"""The xlwings host: worksheet functions, ribbon macros and the add-in."""
