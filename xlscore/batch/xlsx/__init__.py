"""Workbook files: our sheets are drawn by openpyxl, and grafted into the package of the user's."""
