"""The release number, which cards and workbooks record."""

__version__ = "0.1.0"
