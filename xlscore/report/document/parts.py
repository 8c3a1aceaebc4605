"""What a document is made of, and how it writes numbers and lists."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from xlscore.report.layout.page import ACCENT

Align = Literal["left", "right"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    look: Literal["body", "bullet", "formula", "note", "alert", "summary"] = "body"
    lead: str = ""
    """Its first words, which are bold."""


@dataclass(frozen=True)
class Bar:
    share: float
    """Of its cell's width."""


@dataclass(frozen=True)
class Row:
    cells: Sequence[str | Bar]
    look: Literal["plain", "stressed", "alert", "group", "to fill in"] = "plain"
    """A group's row has one cell, which heads the rows below it."""


@dataclass(frozen=True)
class Table:
    caption: str
    """A table without one gets no number."""
    columns: Sequence[tuple[str, Align]]
    rows: Sequence[Row]

    @property
    def has_header(self) -> bool:
        return any(header for header, _ in self.columns)


@dataclass(frozen=True)
class Line:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    colour: str = ACCENT
    look: Literal["solid", "dashed", "none"] = "solid"
    """With none, its points are marked."""


@dataclass(frozen=True)
class Axis:
    title: str
    number_format: str = "0%"
    limits: tuple[float, float] | None = None
    step: float | None = None


def share_axis(title: str) -> Axis:
    return Axis(title, "0%", (0, 1), 0.25)


@dataclass(frozen=True)
class Plot:
    """Both axes are numbers, so no name has to be turned or cut to fit."""

    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]


@dataclass(frozen=True)
class Figure:
    caption: str
    plots: Sequence[Plot]
    """Side by side."""


Block = Heading | Paragraph | Table | Figure


@dataclass(frozen=True)
class Chapter:
    title: str
    blocks: Sequence[Block]


def table(caption: str, headers: Sequence[str], rows: Iterable[Row | Sequence[str]]) -> Table:
    """Names in the first column, and figures in the others."""
    columns: list[tuple[str, Align]] = [(text, "right" if k else "left") for k, text in enumerate(headers)]
    return Table(caption, columns, [row if isinstance(row, Row) else Row(row) for row in rows])


def text_table(caption: str, headers: Sequence[str], rows: Iterable[Row | Sequence[str]]) -> Table:
    return Table(caption, [(text, "left") for text in headers], table(caption, headers, rows).rows)


def written(value: float | None, spec: str) -> str:
    """By a format such as ``.1%`` or ``+,.2f``. A figure that there is none of is a dash."""
    if value is None or not math.isfinite(value):
        return "–"
    sign = "+" if spec.startswith("+") else ""
    return format(value, f"{sign}z{spec.removeprefix('+')}").replace("-", "−")


def percent(value: float | None) -> str:
    return written(value, ".2%" if value and abs(value) < 0.01 else ".1%")


def count(value: float | None) -> str:
    return written(value, ",.0f")


def ratio(value: float | None) -> str:
    return written(value, ".3f")


def points(value: float | None) -> str:
    return written(value, ".7g")


def named(text: str) -> str:
    return f"“{text}”"


def joined(items: Iterable[str], last: str = "and") -> str:
    *others, final = [*items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def typeset(text: str) -> str:
    """Words that were written for the terminal, with the document's quotation marks."""
    return re.sub(r'"([^"]*)"', r"“\1”", text)


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
