"""Bins as toad, optbinning and scorecardpy print them, and the points that each gives to what has no bin.

A library writes a range only in brackets, so in its table ``1-5`` and ``< 1 year`` are categories.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from xlscore.errors import InputError, Note
from xlscore.model.foreign.intervals import Interval, written_number
from xlscore.model.foreign.labels import Label, not_understood, printed_list, typed_label
from xlscore.model.foreign.rows import Row
from xlscore.table.text import category_key

Library = Literal["toad", "optbinning", "scorecardpy"]

_FLOAT = r"[-+]?(?:inf|\d+\.?\d*(?:e[-+]?\d+)?)"
_RANGE = re.compile(rf"(?i)[\[(]({_FLOAT})(?: ~ |, ?)({_FLOAT})(?:\)|(?<=inf)\])")
_SIGNATURES: dict[Library, re.Pattern[str]] = {
    "toad": re.compile(rf"^\[-inf ~ {_FLOAT}\)$"),
    "scorecardpy": re.compile(rf"%,%|^\[-[iI]nf,{_FLOAT}\)$"),
    "optbinning": re.compile(rf"^\(-inf, {_FLOAT}\)$|^(?:<\w+>\s*)?\[\s*'.*'\]", re.DOTALL),
}
_TOADS_BLANK = -1
"""Where a number has no bin for blanks, toad fills them with this."""


def library_of(rows: Sequence[Row]) -> Library | None:
    """The library that printed these rows, by a label that only it would write."""
    for library, signature in _SIGNATURES.items():
        if any(signature.search(row.text) for row in rows):
            return library
    if [row.text for row in rows[-2:]] == ["Special", "Missing"] and rows[0].text.startswith("["):
        return "optbinning"
    return "scorecardpy" if (rows[0].name, rows[0].text) == ("basepoints", "") and _is_plain(rows) else None


def _is_plain(rows: Sequence[Row]) -> bool:
    """Whether no bin has a digit, and so none is a range that someone typed."""
    return not any(row.limits or re.search(r"\d|,", row.text) for row in rows)


def toad_labels(rows: Sequence[Row], categories: Collection[str], notes: list[Note]) -> list[Label]:
    """Of one characteristic: ``[5 ~ 17)``, ``own,rent``, ``nan`` for blanks and ``else`` for all other values."""
    labels = []
    for row in rows:
        if interval := _range(row.text):
            labels.append(Label(row, interval))
        elif row.text == "else":
            labels.append(Label(row, is_rest=True))
        else:
            # toad joins categories with a bare comma, so one that a space follows is part of a category.
            items = [row.text] if category_key(row.text) in categories else re.split(",(?! )", row.text)
            values = tuple(item for item in items if item not in ("nan", ""))
            labels.append(Label(row, values=values, has_blank=len(values) < len(items)))
    _refuse_stray_ranges(labels)
    if any(label.has_blank for label in labels):
        return labels
    for at, label in enumerate(labels):
        if label.interval and label.interval.start <= _TOADS_BLANK < label.interval.stop:
            labels[at] = replace(label, has_blank=True)
            message = f'a blank "{label.row.name}" gets the points of this bin, since toad takes it for -1.'
            notes.append(Note(message, label.row.place))
    return labels


def scorecardpy_labels(rows: Sequence[Row]) -> list[Label]:
    """Of one characteristic: ``[5,17)``, a special value, a category or ``missing``, joined by ``%,%``."""
    labels = []
    for row in rows:
        parts = row.text.split("%,%")
        interval = next(filter(None, map(_range, parts)), None)
        has_blank = any(part.lower() in ("missing", "<missing>") for part in parts)
        values = tuple(x for x in parts if x.lower() not in ("missing", "<missing>") and not _range(x))
        labels.append(Label(replace(row, decimal="."), interval, values, has_blank, is_unseen=has_blank))
    _refuse_stray_ranges(labels)
    return labels


def optbinning_labels(
    rows: Sequence[Row], categories: Collection[str], codes: Sequence[Sequence[str]], unknown: list[Row]
) -> list[Label]:
    """Of one characteristic: ``[5, 17)`` or ``['own' 'rent']``, then the special bins, then ``Missing``.

    A special bin is printed as "Special" or by its name, and never with its ``codes``. Without those it is left
    out, and added to ``unknown``.
    """
    labels, special = [], []
    for row in (replace(row, decimal=".") for row in rows):
        if interval := _range(row.text):
            _refuse_rounded_away(row, interval)
            labels.append(Label(row, interval))
        elif row.text == "Missing":
            labels.append(Label(row, has_blank=True, is_unseen=True))
        elif items := printed_list(row.text, row, of_numbers=True):
            labels.append(Label(row, values=tuple(items)))
        elif row.text == "Special" or (labels and rows[-1].text == "Missing" and _is_name(row, labels[0])):
            special.append(row)
        else:
            labels.append(typed_label(row, categories))
    if not codes:
        unknown += [row for row in special if not row.is_empty]
        return labels
    return labels + _special_labels(special, codes)


def rounding_notes(rows: Sequence[Row]) -> list[Note]:
    """optbinning scores by edges that its table does not hold in full."""
    message = (
        "optbinning rounds its edges to print them, so an applicant within 0.005 of one may get the next bin's "
        "points. For the very same scores, fit it with show_digits=8."
    )
    return [Note(message, row.place) for row in rows if re.fullmatch(r"\(-inf, -?\d+\.\d\d\)", row.text)][:1]


def _is_name(row: Row, first: Label) -> bool:
    """Whether a row names a special bin: it follows bins in brackets, and is no number."""
    return first.row.text.startswith(("[", "(", "<")) and written_number(row.text) is None


def _special_labels(rows: Sequence[Row], codes: Sequence[Sequence[str]]) -> list[Label]:
    if len(rows) == 1:
        codes = [[code for group in codes for code in group]]
    if rows and len(codes) != len(rows):
        raise InputError(
            f'"{rows[0].name}" has {len(rows)} special bins, and the option special {len(codes)} groups of codes. '
            "Give one for each, in order.",
            rows[0].place,
        )
    return [Label(row, values=tuple(group)) for row, group in zip(rows, codes, strict=False)]


def _range(text: str) -> Interval | None:
    found = _RANGE.fullmatch(text)
    return Interval(float(found[1]), float(found[2]), has_lower=True, has_upper=False) if found else None


def _refuse_rounded_away(row: Row, interval: Interval) -> None:
    if interval.lower == interval.upper:
        raise InputError(
            f'optbinning has rounded both edges of this bin of "{row.name}" to one number. Fit it with '
            "show_digits=8, and save its table again.",
            row.place,
        )


def _refuse_stray_ranges(labels: Sequence[Label]) -> None:
    """Beside a library's ranges, any other text with a digit is a special value or else a range that was edited."""
    if any(label.interval for label in labels):
        for label in labels:
            if any(re.search(r"\d", value) and written_number(value) is None for value in label.values):
                raise not_understood(label.row)
