"""Options as an analyst gives them in a workbook: on the Setup sheet, and on the Characteristics sheet."""
