"""Which of the rows below the header are loans, and which are totals, notes or another table."""

import re
from collections import Counter, defaultdict
from itertools import compress

import numpy as np

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, Note, Place
from xlscore.table.block import BLANK_WORD, EMPTY, NUMBER, WORD, Block
from xlscore.table.header import cell_text, count_names, is_value, reads_as_names
from xlscore.table.layout import Layout
from xlscore.table.text import fold
from xlscore.table.wording import SHOWN, rows_text

_TOTAL = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt\w*|zwischensumme|ergebnis|totaal|totale|totaux|somme|suma"
    r"|итого|合计|合計)(?:\W.*)?|.+ total"
)
_STATISTIC = re.compile(
    r"(?:average|avg|mean|median|count|min|max|minimum|maximum|std|mittelwert|moyenne)\W*"
)
_SUMMARY = re.compile(
    r".*\b(?:balance|\w*saldo|solde|(?:carried|brought) forward|[bc]/f|übertrag"
    r"|end of \w+|(?:row|record) count|trailer)\b.*"
)
_FOOT = 50
"""How many of the last rows may be a footer."""
_FIGURE_ROWS = 5
"""And how many may be totals, averages and the like without a label."""
_NEAR = 2000
"""So many rows show what a loan looks like."""

_TOTALS = "left out as totals"
_NOTES = "left out as notes"
_FOOTER = "left out as a footer"
_REPEATS = "left out as a repeat of the header"
_OTHER_TABLE = "left out as another table. Move it to a sheet of its own to use it"
_EMPTY = "skipped as empty"
_UNEVEN = "read with more or fewer fields than the other rows have. Check that nothing is cut off or shifted"
_WARNINGS = (_OTHER_TABLE, _UNEVEN)


class Body:
    """Sifts the blocks of a table in order. Loans are judged by what is usual in ``head``, its first block."""

    def __init__(self, name: str, layout: Layout, head: Block, totals_row: int | None) -> None:
        self.name, self.layout, self.totals_row = name, layout, totals_row
        self.positions = list(layout.names)
        start = int(np.searchsorted(head.rows, layout.first_row))
        sample = head.take(slice(start, start + _NEAR))
        kinds = sample.kinds(self.positions)
        fill = (kinds != EMPTY).sum(axis=1)
        self.usual_fill = np.quantile(fill[fill > 0], 0.75) if fill.any() else 0
        is_full = (2 * fill > self.usual_fill) & (fill > 0)
        first, starts_with_word, has_one_word = _first_cells(kinds)
        for row in np.flatnonzero(starts_with_word & has_one_word & (fill < self.usual_fill)).tolist():
            is_full[row] &= not _TOTAL.fullmatch(self._label(sample, row, first[row]))
        kinds = kinds[is_full]
        self.numeric = is_value(kinds).sum(axis=0) > (kinds == WORD).sum(axis=0)
        self.textual = 2 * (kinds == WORD).sum(axis=0) > len(kinds)
        self.required = (kinds == EMPTY).sum(axis=0) <= max(1, len(kinds) // 100)
        self.required &= 2 * (kinds != EMPTY).sum(axis=0) > len(kinds)
        if head.widths is not None and sample.widths is not None:
            self.header_width = int(head.widths[np.searchsorted(head.rows, layout.header_row)])
            self.usual_width = np.bincount(sample.widths[is_full], minlength=1).argmax()
        self.sums = np.zeros((len(self.positions), 2))
        self.loans = 0
        self.last_row = layout.first_row - 1
        self.has_ended = False
        self.counts: Counter[str] = Counter()
        self.examples: defaultdict[str, list[int]] = defaultdict(list)

    @property
    def notes(self) -> list[Note]:
        return [
            Note(
                f"{rows_text(self.examples[fate], count)} {'was' if count == 1 else 'were'} {fate}.",
                Place(self.name),
                "warning" if fate in _WARNINGS else "info",
            )
            for fate, count in self.counts.items()
        ]

    def sift(self, block: Block, is_last: bool) -> Block:
        """The loans of the next block, in the table's columns."""
        beyond = block.filled(self._beyond_header(block))
        block = Block(block.rows, {at: block.column(at) for at in self.positions}, block.widths)
        kinds = block.kinds(self.positions)
        fill = _in_each_row(kinds != EMPTY)
        keep = (fill > 0) & (block.rows >= self.layout.first_row)
        gaps = np.zeros(len(block), dtype=block.rows.dtype)
        gaps[keep] = np.diff(block.rows[keep], prepend=self.last_row) - 1
        self.last_row = int(block.rows[keep].max(initial=self.last_row))

        def leave_out(rows: Flags, fate: str) -> None:
            self._record(block.rows[rows & keep], fate)
            keep[rows] = False

        leave_out(self._repeats(block, kinds), _REPEATS)
        leave_out(self._other_table(block, kinds, keep, gaps), _OTHER_TABLE)
        leave_out(self._totals(block, kinds, keep), _TOTALS)
        if self.usual_fill > 2:
            leave_out((fill == 1) & (kinds[:, self.numeric & self.required] == WORD).any(axis=1), _NOTES)
        if is_last:
            leave_out(self._footnotes(block, kinds, keep, gaps), _NOTES)
            leave_out(self._last_totals(block, kinds, keep), _TOTALS)
            leave_out(self._footer(block, kinds, keep), _FOOTER)
        after_gap = keep & (gaps > 0)
        if after_gap.any():
            self._record(block.rows[after_gap] - 1, _EMPTY, int(gaps[after_gap].sum()))
        if block.widths is not None:
            self._check_widths(block.rows[keep], block.widths[keep], beyond[keep])

        rows = np.flatnonzero(keep)
        is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        loans = block.take(slice(rows[0], rows[-1] + 1) if is_run else rows)
        if not is_last:
            self.sums += self._sums(block, keep)
            self.loans += len(loans)
        return loans

    def _record(self, rows: Ints, fate: str, count: int = 0) -> None:
        if len(rows):
            self.counts[fate] += count or len(rows)
            self.examples[fate] = (self.examples[fate] + rows[:SHOWN].tolist())[:SHOWN]

    def _beyond_header(self, block: Block) -> list[int]:
        return [] if block.widths is None else [at for at in block.columns if at > self.header_width]

    def _check_widths(self, rows: Ints, widths: Ints, beyond: Flags) -> None:
        if beyond.any():
            first = np.argmax(beyond)
            raise InputError(
                f"this row has {widths[first]} fields and the header has {self.header_width}. "
                "Put quotes around a value that holds the separator, or name every column.",
                Place(self.name, int(rows[first])),
            )
        self._record(rows[(widths != self.usual_width) & (widths != self.header_width)], _UNEVEN)

    def _texts(self, block: Block, row: int) -> list[str]:
        return [fold(cell_text(cells.cell(row))) for cells in block.columns.values()]

    def _repeats(self, block: Block, kinds: Ints) -> Flags:
        """Rows that spell the header again, as where files were joined or pages printed."""
        repeats = (kinds == WORD).any(axis=1) & (len(self.positions) > 1)
        repeats &= block.rows >= self.layout.first_row
        named = zip(block.columns.values(), self.layout.names.values(), strict=True)
        for cells, name in sorted(named, key=lambda column: len(column[0].vocabulary.entries)):
            rows = np.flatnonzero(repeats & (cells.codes >= 0))
            same = [
                code for code in np.unique(cells.codes[rows]) if _same(cells.vocabulary.entries[code], name)
            ]
            others = np.flatnonzero(repeats & (cells.codes < 0)) if name[0].isdigit() else rows[:0]
            repeats[:] = False
            repeats[rows] = np.isin(cells.codes[rows], same)
            repeats[others] = [cell_text(cells.cell(row)) == name for row in others]
            if not repeats.any():
                break
        return repeats

    def _other_table(self, block: Block, kinds: Ints, keep: Flags, gaps: Ints) -> Flags:
        """Everything from a new row of names that follows an empty row, or an empty row and a title."""
        rest = np.full(len(block), self.has_ended)
        if not gaps.any():
            return rest
        fill = _in_each_row(kinds != EMPTY)
        is_titled = np.roll((gaps > 0) & (fill == 1), 1)
        are_words = ((kinds[:, self.numeric] == WORD).sum(axis=1) > 1) & ~is_value(kinds).any(axis=1)
        for row in np.flatnonzero(keep & are_words & ((gaps > 0) | is_titled)).tolist():
            if self.has_ended:
                break
            is_narrow_table = 0 < fill[row + 1 :].max(initial=0) <= fill[row]
            words = set(compress(self._texts(block, row), self.numeric & (kinds[row] == WORD)))
            is_header = is_narrow_table or reads_as_names(kinds[row : row + 1], self.numeric)[0]
            if is_header and count_names(words) > 1 and not self._recurs(block, kinds, row):
                rest[row - int(is_titled[row]) :] = self.has_ended = True
        return rest

    def _recurs(self, block: Block, kinds: Ints, row: int) -> bool:
        """Whether a word of this row is a category of its column, in a row that has what every loan has."""
        for i in np.flatnonzero(~self.numeric & (kinds[row] == WORD)).tolist():
            near = slice(max(0, row - _NEAR), row + _NEAR)
            codes = block.columns[self.positions[i]].codes
            others = (codes[near] == codes[row]) & (block.rows[near] >= self.layout.first_row)
            others[row - near.start] = False
            found = kinds[near][others]
            is_full = 2 * (found != EMPTY).sum(axis=1) > self.usual_fill
            if (is_full & (found[:, self.required] != EMPTY).all(axis=1)).any():
                return True
        return False

    def _label(self, block: Block, row: int, column: int) -> str:
        return fold(cell_text(block.column(self.positions[column]).cell(row)))

    def _totals(self, block: Block, kinds: Ints, keep: Flags) -> Flags:
        """Rows that start with a label, such as "Total", that stands among numbers, or is the only word of a row
        that lacks what every loan has.
        """
        totals = block.rows == self.totals_row
        if not (keep & (kinds == WORD).any(axis=1)).any():
            return totals
        first, starts_with_word, has_one_word = _first_cells(kinds)
        required = kinds[:, self.required]
        lacks = ((required == EMPTY) | (required == BLANK_WORD)).any(axis=1)
        for row in np.flatnonzero(
            keep & starts_with_word & (self.numeric[first] | (has_one_word & lacks))
        ).tolist():
            label = self._label(block, row, first[row])
            if self.numeric[first[row]]:
                totals[row] |= bool(
                    _TOTAL.fullmatch(label) or (has_one_word[row] and _STATISTIC.fullmatch(label))
                )
            # "Average" may be a category, but then it is not the only word of a row that should have more.
            elif _TOTAL.fullmatch(label) or (_STATISTIC.fullmatch(label) and self.textual.sum() > 1):
                # "Total Gas Ltd" may be a customer, so a label with further words must add up too.
                may_be_name = re.fullmatch(r"(?!grand |sub)\w+\W+[^\W\d].*(?<! total)", label)
                is_total = not may_be_name or self._adds_up(block, row, keep, totals)
                totals[row] |= is_total and not self._recurs(block, kinds, row)
        return totals

    def _adds_up(self, block: Block, row: int, keep: Flags, totals: Flags) -> bool:
        """Whether a figure is the sum of all loans above it, or of those since the last total."""
        above = np.flatnonzero(keep[:row] & ~totals[:row])
        section = above[above > np.flatnonzero(totals[:row]).max(initial=-1)]
        sums = (self.sums + self._sums(block, above), self._sums(block, section))
        return len(above) + self.loans > 1 and any(self._matches(block, row, total) for total in sums)

    def _matches(self, block: Block, row: int, sums: Floats) -> int:
        """How many of a row's figures are these sums."""
        values = self._sums(block, np.array([row]))
        is_close = np.isclose(values / 2, sums / 2, rtol=1e-6, atol=0.0025)  # Halves cannot overflow.
        return int((is_close & (np.abs(values) > 1)).any(axis=1).sum())

    def _footnotes(self, block: Block, kinds: Ints, keep: Flags, gaps: Ints) -> Flags:
        """The last rows, where they are sparse, start with a word, and are set apart or are a sentence."""
        notes = np.zeros(len(block), dtype=bool)
        rows = np.flatnonzero(keep)
        for row in rows[:0:-1][:_FOOT]:
            filled = kinds[row][kinds[row] != EMPTY]
            if 2 * len(filled) > self.usual_fill or filled[0] != WORD or self._recurs(block, kinds, row):
                break
            text = next(filter(None, self._texts(block, row)), "")
            is_prose = len(filled) == 1 and (text.count(" ") > 2 or ":" in text or not text[:1].isalnum())
            if gaps[row] or not keep[row - 1] or (is_prose and self.usual_fill > 2):
                notes[row:] = True
        return notes

    def _last_totals(self, block: Block, kinds: Ints, keep: Flags) -> Flags:
        """A last row whose numbers are the sums of their columns, and any rows of bare figures below it."""
        rest = np.zeros(len(block), dtype=bool)
        for row in np.flatnonzero(keep)[::-1][:_FIGURE_ROWS].tolist():
            rest[row] = True
            is_bare = (kinds[row, self.required] == EMPTY).any()
            if self._is_sum(block, kinds, row, keep & ~rest, is_bare):
                return rest
            if not is_bare or (kinds[row] == WORD).any():
                break
        return np.zeros_like(rest)

    def _footer(self, block: Block, kinds: Ints, keep: Flags) -> Flags:
        """The last rows, where they lack what every loan has and start with a label that no loan would have."""
        footer, rows = np.zeros(len(block), dtype=bool), np.flatnonzero(keep)
        loans = rows[:-_FIGURE_ROWS][-_NEAR:] if len(rows) > 2 * _FIGURE_ROWS else rows[:-1]
        is_required = (kinds[loans] == EMPTY).sum(axis=0) <= len(loans) // 100
        for row in rows[:2:-1][:_FIGURE_ROWS].tolist():
            column = int(np.argmax(kinds[row] != EMPTY))
            if kinds[row, column] != WORD or (kinds[row, is_required] != EMPTY).all():
                break
            label, others = (
                self._label(block, row, column),
                [self._label(block, r, column) for r in loans[-50:]],
            )
            are_numbered = len(set(others)) == len(others) and all(re.search(r"\d", text) for text in others)
            is_unlike = are_numbered and count_names({label}) and not re.search(r"\d", label)
            has_few_words = (kinds[row] == WORD).sum() == 1
            is_sparse = 2 * (kinds[row] != EMPTY).sum() <= self.usual_fill + 1
            if label in others or not (
                has_few_words and (_SUMMARY.fullmatch(label) or (is_unlike and is_sparse))
            ):
                break
            footer[row] = True
        return footer

    def _is_sum(self, block: Block, kinds: Ints, row: int, above: Flags, is_bare: bool) -> bool:
        loans = self.loans + np.count_nonzero(above)
        is_labelled = any(_TOTAL.fullmatch(text) for text in self._texts(block, row))
        words = 0 if is_labelled else np.count_nonzero(kinds[row] == WORD)
        if loans < (2 if is_labelled else 5) or words > 1:
            return False
        matches = self._matches(block, row, self.sums + self._sums(block, above))
        if words and not (is_bare and matches > 1):  # Any label, such as "All", needs two sums.
            return False
        are_most = 2 * matches >= (kinds[row] == NUMBER).sum()
        return bool(matches and (is_labelled or (are_most and (is_bare or matches > 2))))

    def _sums(self, block: Block, rows: Flags | Ints) -> Floats:
        """For each column, by either decimal mark."""
        sums = np.zeros((len(self.positions), 2))
        with np.errstate(over="ignore", invalid="ignore"):
            for total, cells in zip(sums, block.columns.values(), strict=True):
                numbers = cells.numbers[rows]
                total += np.nansum(numbers) if np.isnan(plain := numbers.sum()) else plain
                if cells.vocabulary.entries:
                    codes = cells.codes[rows]
                    total += np.nansum(cells.vocabulary.readings[codes[codes >= 0]], axis=0)
        return sums


def _first_cells(kinds: Ints) -> tuple[Ints, Flags, Flags]:
    """For each row its first filled column, whether that holds a word, and whether the row has just one."""
    first = np.argmax(kinds != EMPTY, axis=1)
    return first, kinds[np.arange(len(kinds)), first] == WORD, _in_each_row(kinds == WORD) == 1


def _in_each_row(cells: Flags) -> Ints:
    """How many are true. Narrow sums are several times as fast, and a row has at most 16,384 cells."""
    return cells.sum(axis=1, dtype=np.int16)


def _same(entry: object, name: str) -> bool:
    return isinstance(entry, str) and fold(cell_text(entry)) == fold(name)
