"""The sizes past which input is refused. Each is above what a workbook of loans holds."""

from xlscore.errors import InputError, Place

MAX_ROWS = 10_000_000
"""Rows of a table that is read whole. A CSV file that is scored as a stream may have any number."""

MAX_COLUMNS = 16_384
"""As many as a sheet has."""

MAX_CELLS = 100_000_000
"""Rows × columns of a table that is read whole. Empty rows and columns do not count."""

MAX_DENSE_CELLS = 30_000_000
"""Rows × columns of an .xlsb or .ods sheet, empty ones included."""

MAX_CELL_LENGTH = 32_767
"""Characters, as many as Excel holds in a cell."""

MAX_BINS = 10_000
"""Of all characteristics of a card together."""

MAX_ROW_BYTES = 16 * 2**20
"""One line of a CSV file, or the XML of one row."""

MAX_UNZIPPED_BYTES = 4 * 2**30
"""All parts of a workbook together."""

MAX_PART_BYTES = 512 * 2**20
"""A part of a workbook that is held in memory: any but the sheets of an .xlsx or .xlsm file."""

MAX_COMPRESSION = 200
"""Unzipped over zipped size, for a part above `MAX_ROW_BYTES`. Real sheets stay under 50."""


def check_size(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        cause = f"more than {MAX_COLUMNS:,} columns, which is the limit. Remove those that are not needed."
    elif rows > MAX_ROWS:
        cause = f"more than {MAX_ROWS:,} rows, which is the limit. Use a sample of them."
    elif rows * columns > MAX_CELLS:
        raise too_many_cells(name, f"at least {rows:,} rows × {columns:,} columns")
    else:
        return
    raise InputError(f"the table has {cause}", Place(name))


def check_extent(name: str, cells: int, limit: int = MAX_DENSE_CELLS) -> None:
    """calamine holds a sheet as one rectangle, and ends the process if that does not fit in memory."""
    if cells > limit:
        raise InputError(
            f"a sheet spans more than {limit:,} cells, which is the limit for this kind of file. "
            "Clear any cell far from the table, or save the table as a CSV file.",
            Place(name),
        )


def too_many_cells(name: str, size: str) -> InputError:
    return InputError(
        f"the table has more than {MAX_CELLS:,} cells ({size}), which is the limit. "
        "Remove the rows or columns that are not needed.",
        Place(name),
    )


def long_cell(place: Place) -> InputError:
    return InputError(
        f"a cell holds more than {MAX_CELL_LENGTH:,} characters, which is the limit. Shorten it.", place
    )
