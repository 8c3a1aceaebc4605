"""Reading and writing a workbook that is open in Excel."""
