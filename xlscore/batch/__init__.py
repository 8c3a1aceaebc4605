"""The file host: result sheets written into workbooks, and scored CSV files."""
