"""The sizes past which input is refused. Each is above what a workbook of loans holds."""

MAX_ROWS = 10_000_000
"""Rows of a table that is read whole. A CSV file that is scored as a stream may have any number."""

MAX_COLUMNS = 16_384
"""As many as a sheet has."""

MAX_CELLS = 100_000_000
"""Rows × columns of a table that is read whole."""

MAX_CELL_LENGTH = 32_767
"""Characters, as many as Excel holds in a cell."""

MAX_UNZIPPED_BYTES = 4 * 2**30
"""All parts of a workbook together."""
