"""Where on a sheet the table is, and what its columns are called."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from xlscore.errors import InputError, NoTableError, Note, Place, column_letters
from xlscore.table.block import EMPTY, FORMULA, WORD, Block, as_cell
from xlscore.table.cells import Span
from xlscore.table.header import HeaderSearch, cell_text
from xlscore.table.text import fold
from xlscore.table.wording import listed, rows_text, uncached_formula

_PIVOT_NAMES = {"row labels", "column labels", "zeilenbeschriftungen", "étiquettes de lignes"}
_UNNAMED = "has no name in the header. Give it one to use it"
_SENTENCE = 40
"""The length from which text is prose."""


@dataclass(frozen=True)
class Hints:
    """What a host knows beyond the cells' values."""

    at: tuple[int, int] | None = None
    """The row and column of a cell in the table."""
    merged: Sequence[Span] = ()
    excel_table: Span | None = None
    totals_row: int | None = None
    notes: Sequence[Note] = ()
    hidden_rows: Sequence[int] = ()
    rewritten: Collection[int] = ()
    """The columns in which the host has put the text that a number's format shows."""


@dataclass(frozen=True)
class Layout:
    header_row: int
    first_row: int
    names: Mapping[int, str]
    """By the columns' positions."""
    headings: Mapping[int, str]
    notes: Sequence[Note] = ()
    headers: Mapping[int, object] = field(default_factory=dict)
    """The header's cells as they were written."""

    def header(self, position: int) -> str:
        """The text that the column's name was tidied from, if that differs."""
        cell, name = self.headers.get(position), self.names[position]
        return cell if isinstance(cell, str) and cell != name and cell_text(cell) == name else ""


def find_layout(name: str, block: Block, hints: Hints) -> Layout:
    main = _main_columns(name, block, hints)
    inside = _filled_rows(block, main)
    search = HeaderSearch(inside, main, hints.merged)
    row = search.names_row(hints.at[0] if hints.at else None)
    header_row = int(inside.rows[row])
    _check_is_table(Place(name, header_row), search, row)
    last_row = int(inside.rows[row + search.is_second_header(row + 1)])

    below = block.take(slice(int(np.searchsorted(block.rows, header_row)), None))
    positions, strays = _table_columns(below, main, hints)
    for position in positions:
        if below.column(position).kinds[0] == FORMULA:
            raise uncached_formula(Place(name, header_row, position))
    names, headings = _names(block, header_row, positions, hints.merged)
    if not names:
        raise _no_table(name)
    names = distinct_names(Place(name, header_row), names, headings)

    notes = list(hints.notes)
    if above := block.rows[(block.rows < header_row) & block.filled(positions)].tolist():
        message = f"the column names were found here, and the table leaves out {rows_text(above)} above them."
        notes.append(Note(message, Place(name, header_row)))
    if last_row > header_row:
        notes.append(
            Note("this row was left out as a second header, of units or descriptions.", Place(name, last_row))
        )
    unnamed = [position for position in positions if position not in names]
    if unnamed:
        notes.append(_left_out(name, unnamed, _UNNAMED))
    if strays:
        notes.append(_left_out(name, strays, "stands apart from the table"))
    headers = {position: below.column(position).cell(0) for position in names}
    return Layout(header_row, last_row + 1, names, headings, notes, headers)


def known_layout(name: str, labels: Sequence[object], top: int = 1, left: int = 1) -> Layout:
    """For columns that come with names. A tuple, as in a frame with two header rows, is a heading and a name."""
    names, headings = {}, {}
    for position, label in enumerate(labels, left):
        parts = [cell_text(as_cell(part)) for part in (label if isinstance(label, tuple) else [label])]
        if parts := list(filter(None, parts)):
            names[position] = parts[-1]
        if len(parts) > 1:
            headings[position] = parts[-2]
    if not names:
        raise _no_table(name)
    unnamed = [position for position in range(left, left + len(labels)) if position not in names]
    notes = [_left_out(name, unnamed, _UNNAMED)] if unnamed else []
    names = distinct_names(Place(name, top), names, headings)
    return Layout(top, top + 1, names, headings, notes, dict(enumerate(labels, left)))


def distinct_names(header: Place, names: Mapping[int, str], headings: Mapping[int, str]) -> dict[int, str]:
    """Equal names take their headings as a prefix, and are refused if they are still equal."""
    counts = Counter(map(fold, names.values()))
    full = {
        position: f"{headings[position]} {name}" if counts[fold(name)] > 1 and position in headings else name
        for position, name in names.items()
    }
    seen: dict[str, int] = {}
    for position, name in full.items():
        first = seen.setdefault(fold(name), position)
        if first != position:
            raise InputError(
                f'the column "{name}" has the same name as the one at {Place(header.sheet, header.row, first)}. '
                "Rename or remove one of them.",
                Place(header.sheet, header.row, position),
            )
    return full


def _no_table(name: str) -> NoTableError:
    return NoTableError(
        "there is no table here. It needs a row of column names, with loans below.", Place(name)
    )


def _check_is_table(header: Place, search: HeaderSearch, row: int) -> None:
    texts = search.texts(row)
    if _PIVOT_NAMES.intersection(texts):
        raise NoTableError("this is a pivot table. Use the table of loans that it was made from.", header)
    if len(texts) == 1:
        if any(texts[0].count(mark) > 1 and " " not in texts[0].split(mark)[1][:1] for mark in ",;|"):
            raise NoTableError(
                "each row is in one cell. Split them with Data > Text to Columns, and save the table again.",
                header,
            )
        lines = [search.texts(i)[0] for i in range(min(len(search.block), 20))]
        if 4 * sum(len(line) >= _SENTENCE for line in lines) >= len(lines) and not search.numeric[0]:
            raise _no_table(header.sheet)
    if search.is_data(row):
        raise NoTableError("the table starts with values. Put a row of column names above it.", header)


def _left_out(name: str, positions: list[int], cause: str) -> Note:
    letters = listed([column_letters(position) for position in positions])
    subject = (
        f"column {letters} was left out: it"
        if len(positions) == 1
        else f"columns {letters} were left out: each"
    )
    return Note(f"{subject} {cause}.", Place(name))


def _filled_rows(block: Block, positions: Sequence[int]) -> Block:
    filled = block.filled(positions)
    return block if filled.all() else block.take(filled)


def _runs(block: Block, hints: Hints) -> list[list[int]]:
    """The columns that hold anything, split at empty ones and at the sides of an Excel Table."""
    edges = (hints.excel_table[1], hints.excel_table[3] + 1) if hints.excel_table else ()
    runs: list[list[int]] = []
    for position in sorted(at for at, cells in block.columns.items() if cells.kinds.any()):
        if runs and runs[-1][-1] == position - 1 and position not in edges:
            runs[-1].append(position)
        else:
            runs.append([position])
    return runs


def _main_columns(name: str, block: Block, hints: Hints) -> list[int]:
    """The well filled columns under the cursor, or else of the largest run, and of runs that end with it."""
    runs = _runs(block, hints)
    if not runs:
        raise _no_table(name)
    counts = {position: np.count_nonzero(cells.kinds) for position, cells in block.columns.items()}
    under_cursor = [run for run in runs if hints.at and hints.at[1] in run]
    main = max(under_cursor or runs, key=lambda run: sum(counts[position] for position in run))
    if not under_cursor:
        ends = [np.flatnonzero(block.filled(run))[-1] for run in runs]
        end = ends[runs.index(main)]
        main = [position for run, last in zip(runs, ends, strict=True) if last == end for position in run]
    # In a short table a title would outweigh the loans, so the fullest column sets no standard.
    enough = sorted(counts[position] for position in main)[-min(2, len(main))] / 2
    return [position for position in main if counts[position] >= enough]


def _table_columns(block: Block, main: list[int], hints: Hints) -> tuple[list[int], list[int]]:
    """From the header down: the table's columns, which may have empty ones between them, and the others."""
    fill = (block.kinds(main) != EMPTY).sum(axis=1)
    loans, used = np.flatnonzero(2 * fill > len(main)), np.flatnonzero(fill)
    nearly_last = loans[int(0.9 * (len(loans) - 1))] if len(loans) else used[-1]

    def names(run: Sequence[int]) -> set[str]:
        return {fold(cell_text(block.columns[position].cell(0))) for position in run} - {""}

    def belongs(run: list[int]) -> bool:
        if not set(run).isdisjoint(main):
            return True
        rows = np.flatnonzero(block.filled(run))
        is_as_long = nearly_last <= rows[-1] <= used[-1]
        return bool(is_as_long and 2 * len(names(run) - names(main)) > len(names(run)))

    runs = _runs(block, hints)
    joined = [run for run in runs if belongs(run)]
    positions = [position for run in runs for position in run]
    inside = [position for position in positions if joined[0][0] <= position <= joined[-1][-1]]
    return inside, sorted(set(positions) - set(inside))


def _names(
    block: Block, header_row: int, positions: list[int], merged: Sequence[Span]
) -> tuple[dict[int, str], dict[int, str]]:
    """The names and the shared headings. A name may stand a row higher, as in a cell merged downwards."""

    def texts(row: int, only_words: bool) -> dict[int, str]:
        index = int(np.searchsorted(block.rows, row))
        columns = {at: block.columns[at] for at in positions if block.rows[index] == row}
        found = {at: text for at, cells in columns.items() if (text := cell_text(cells.cell(index)))}
        return {} if only_words and any(columns[at].kinds[index] != WORD for at in found) else found

    names, upper = texts(header_row, only_words=False), texts(header_row - 1, only_words=True)
    spans = {left: right for top, left, bottom, right in merged if top <= header_row - 1 <= bottom}
    first = positions[0]
    is_title = list(upper) == [first] and not first < spans.get(first, first) < positions[-1]
    is_caption = any(text.endswith(":") for text in upper.values())
    if is_caption or (
        is_title and not any(at == first and bottom >= header_row for _, at, bottom, _ in merged)
    ):
        return names, {}
    headings: dict[int, str] = {}
    starts = [at for at in upper if upper[at] != upper.get(at - 1)]
    for start, following in zip(starts, [*starts[1:], positions[-1] + 1], strict=False):
        end = spans.get(start, start if spans else following - 1)
        members = [at for at in range(start, end + 1) if at in names]
        if len(members) > 1:
            headings |= dict.fromkeys(members, upper[start])
    return dict(sorted((upper | names).items())), headings
