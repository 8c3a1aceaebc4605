"""A document's table as WordprocessingML. It is written as text, since python-docx takes long over a long one."""

import re
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

from xlscore.report.document.parts import Bar, Row, Table
from xlscore.report.layout.page import ACCENT, ALERT, INK_GREY, PALE, RULE

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
CELL_STYLE = "TableText"

# Lengths are in twentieths of a point.
_PADDING, _BAR, _TO_FILL_IN = 60, 1500, 900
_LARGEST_FONT, _SMALLEST_FONT = 9.0, 7.0
_LONGEST_WORD = 36
"""A longer one, such as a digest, may be broken."""
_LONGEST_UNBROKEN = 12
"""A table or a group of up to so many rows is kept on one page."""


def table_xml(table: Table, width: int, namespaces: str) -> str:
    size, widths = _layout(table, width)
    margins = "".join(f'<w:{side} w:w="{_PADDING}" w:type="dxa"/>' for side in ("left", "right"))
    lines = "".join(
        f'<w:{side} w:val="single" w:sz="4" w:color="{RULE}"/>' for side in ("top", "bottom", "insideH")
    )
    if any(row.look == "to fill in" for row in table.rows):
        sides = ("top", "left", "bottom", "right", "insideH", "insideV")
        lines = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="{INK_GREY}"/>' for side in sides)
    writer = _Rows(table, size, widths)
    rows = [writer.header()] if table.has_header else []
    rows += [writer.row(row, is_kept) for row, is_kept in zip(table.rows, _kept(table.rows), strict=True)]
    grid = "".join(f'<w:gridCol w:w="{own}"/>' for own in widths)
    return (
        f'<w:tbl {namespaces}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblBorders>{lines}</w:tblBorders>'
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _kept(rows: Sequence[Row]) -> Iterator[bool]:
    """Whether each row stays with the next. A long table breaks between groups, and never leaves a row or two alone."""
    starts = sorted({0, *(k for k, row in enumerate(rows) if row.look == "group")})
    is_short = len(rows) <= _LONGEST_UNBROKEN and sum(len(str(row.cells)) for row in rows) < 1500
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        is_whole = is_short or (len(starts) > 1 and end - start <= _LONGEST_UNBROKEN)
        for k in range(start, end):
            if k == end - 1:
                yield (is_short and end < len(rows)) or rows[k].look == "to fill in"
            else:
                yield is_whole or k < start + 2 or k >= end - 3


def _length(text: str, size: float) -> float:
    """Erring on the long side, for Calibri."""
    return (
        20
        * size
        * sum(0.64 if x.isupper() else 1.05 if ord(x) > 0x2E7F else 0.75 if x == "%" else 0.51 for x in text)
    )


def _layout(table: Table, width: int) -> tuple[float, list[int]]:
    """The largest font at which no word and no figure is broken, and the widths of the columns."""
    body = [row.cells for row in table.rows if row.look != "group"]
    columns = [(*column, [cells[k] for cells in body]) for k, column in enumerate(table.columns)]
    size = _LARGEST_FONT
    while True:
        least, wanted = zip(*(_needs(*column, size) for column in columns), strict=True)
        if sum(least) <= width or size <= _SMALLEST_FONT:
            break
        size -= 0.5
    spare = width - sum(least)
    more = [most - own for own, most in zip(least, wanted, strict=True)]
    if spare < 0:
        return size, [round(own * width / sum(least)) for own in least]
    if (
        sum(more) > spare
    ):  # Long texts share the room by the square root of their length, so short ones wrap less.
        shares = [own**0.5 for own in more]
        more = [min(own, spare * share / sum(shares)) for own, share in zip(more, shares, strict=True)]
        more[shares.index(max(shares))] += spare - sum(more)
    each = (spare - sum(more)) / len(least)
    return size, [round(own + extra + each) for own, extra in zip(least, more, strict=True)]


def _needs(header: str, align: str, cells: Sequence[str | Bar], size: float) -> tuple[float, float]:
    """A column's least width, and that at which none of its cells wraps."""
    if any(isinstance(cell, Bar) for cell in cells):
        return _BAR, _BAR
    texts = [str(cell) for cell in cells]
    words = [word[:_LONGEST_WORD] for text in (header, *texts) for word in text.split()]
    whole = max((_length(text, size) for text in texts), default=0) + 2 * _PADDING
    least = max((_length(word, size) for word in words), default=0) + 2 * _PADDING + 20
    if align == "right":
        least = max(least, whole) + _PADDING
        return least, max(least, _length(header, size) / 2 + 6 * _PADDING)
    return least, max(least, whole if any(texts) else 2 * _BAR)


class _Rows:
    def __init__(self, table: Table, size: float, widths: Sequence[int]) -> None:
        self.table, self.size, self.widths = table, size, widths

    def header(self) -> str:
        cells = (
            self._cell(width, self._paragraph(self._run(text, True, "FFFFFF"), True, align), ACCENT, "bottom")
            for (text, align), width in zip(self.table.columns, self.widths, strict=True)
        )
        return f"<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>{''.join(cells)}</w:tr>"

    def row(self, row: Row, is_kept: bool) -> str:
        if row.look == "group":
            name, *remarks = map(str, row.cells)
            runs = self._run(name, True, ACCENT) + "".join(
                self._run(f"    {x}", False, INK_GREY) for x in remarks
            )
            cells = self._cell(sum(self.widths), self._paragraph(runs, True), PALE, span=len(self.widths))
        else:
            is_stressed, cells = row.look == "stressed", ""
            for content, (_, align), width in zip(row.cells, self.table.columns, self.widths, strict=True):
                if isinstance(content, Bar):
                    paragraph = _bar(content, width, is_kept)
                else:
                    run = self._run(content, is_stressed, ALERT if row.look == "alert" else None)
                    paragraph = self._paragraph(run, is_kept, align)
                cells += self._cell(width, paragraph, PALE if is_stressed else None)
        height = f'<w:trHeight w:val="{_TO_FILL_IN}"/>' if row.look == "to fill in" else ""
        return f"<w:tr><w:trPr><w:cantSplit/>{height}</w:trPr>{cells}</w:tr>"

    def _run(self, text: str, is_bold: bool, colour: str | None) -> str:
        look = ("<w:b/>" if is_bold else "") + (f'<w:color w:val="{colour}"/>' if colour else "")
        return (
            f'<w:r><w:rPr>{look}<w:sz w:val="{round(2 * self.size)}"/></w:rPr>'
            f'<w:t xml:space="preserve">{escape(NOT_XML.sub(" ", text))}</w:t></w:r>'
        )

    @staticmethod
    def _paragraph(runs: str, is_kept: bool, align: str = "left") -> str:
        look = f'<w:pStyle w:val="{CELL_STYLE}"/>{"<w:keepNext/>" * is_kept}<w:jc w:val="{align}"/>'
        return f"<w:p><w:pPr>{look}</w:pPr>{runs}</w:p>"

    @staticmethod
    def _cell(width: int, paragraph: str, fill: str | None, vertical: str = "center", span: int = 1) -> str:
        look = f'<w:tcW w:w="{width}" w:type="dxa"/>' + (f'<w:gridSpan w:val="{span}"/>' if span > 1 else "")
        if fill:
            look += f'<w:shd w:val="clear" w:color="auto" w:fill="{fill}"/>'
        return f'<w:tc><w:tcPr>{look}<w:vAlign w:val="{vertical}"/></w:tcPr>{paragraph}</w:tc>'


def _bar(bar: Bar, width: int, is_kept: bool) -> str:
    """An empty paragraph that is shaded, and indented from the right by what the bar lacks."""
    room = width - 3 * _PADDING
    shade = f'<w:shd w:val="clear" w:color="auto" w:fill="{ACCENT}"/>' if bar.share else ""
    return (
        f'<w:p><w:pPr><w:pStyle w:val="{CELL_STYLE}"/>{"<w:keepNext/>" * is_kept}{shade}'
        '<w:spacing w:before="0" w:after="0" w:line="120" w:lineRule="exact"/>'
        f'<w:ind w:left="{_PADDING}" w:right="{min(round(room * (1 - bar.share)), room - 30)}"/></w:pPr></w:p>'
    )
