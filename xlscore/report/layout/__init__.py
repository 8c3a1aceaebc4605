"""Sheets described without a host: cells, styles and charts, a page to fill, and its place in a workbook."""
