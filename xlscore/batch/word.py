"""Writing the model document as a Word file, with Word's own headings, tables and charts."""

import datetime as dt
import io
import os
import re
from typing import Any
from xml.sax.saxutils import quoteattr

import docx
import openpyxl
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor
from lxml import etree

from xlscore.batch.xlsx.charts import draw_chart
from xlscore.report.document.parts import Chapter, Charts, Listing, Passage
from xlscore.report.layout.page import ACCENT, EDITABLE, QUIET
from xlscore.report.layout.sheet import FONT, Chart, Formula, Sheet
from xlscore.saving import atomic_write
from xlscore.version import __version__
from xlscore.workflow.document import Document

_A4, _MARGIN = (21.0, 29.7), 2.0
_CHARACTER = 0.0185
"""The centimetres that a character of a column's width takes, for each point of the font's size."""
_UPRIGHT_CHARACTERS = 130
_LONGEST_UNBROKEN = 26
"""A table of up to so many rows is kept on one page."""
_DRAWING = (
    f"<w:drawing {nsdecls('w', 'wp', 'a', 'c', 'r')}>"
    '<wp:inline distT="0" distB="0" distL="0" distR="0"><wp:extent cx="{width}" cy="{height}"/>'
    '<wp:docPr id="{number}" name="Chart {number}" descr={title}/><a:graphic>'
    '<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart"><c:chart r:id="{link}"/>'
    "</a:graphicData></a:graphic></wp:inline></w:drawing>"
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def save_document(document: Document, path: str | os.PathLike[str]) -> None:
    writer = _Writer(document.title)
    writer.word.add_paragraph(document.title, "Title")
    writer.paragraph(
        Passage(f"{document.about} Written by xlscore {__version__} on {dt.date.today()}.", QUIET)
    )
    titles = [f"{number}  {chapter.title}" for number, chapter in enumerate(document.chapters, 1)]
    writer.contents(titles)
    for title, chapter in zip(titles, document.chapters, strict=True):
        writer.chapter(title, chapter)
    with atomic_write(path) as file:
        writer.word.save(file)


class _Writer:
    def __init__(self, title: str) -> None:
        self.word: Any = docx.Document()
        self.charts = 0
        facts = self.word.core_properties
        facts.title, facts.author, facts.comments = title, "xlscore", ""
        facts.created = facts.modified = dt.datetime.now(dt.UTC)
        # The library's template is of Word 2010, which later versions open in a mode for old files.
        self.word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']")[0].set(
            qn("w:val"), "15"
        )
        styles = self.word.styles
        for name, size in ("Normal", 10), ("Title", 24), ("Heading 1", 15), ("Heading 2", 12):
            styles[name].element.get_or_add_rPr().remove_all("w:rFonts")
            styles[name].font.name, styles[name].font.size = FONT, Pt(size)
            if name != "Normal":
                styles[name].font.color.rgb = RGBColor.from_string(ACCENT)
        for name, before, after in ("Normal", 4, 4), ("Heading 1", 22, 4), ("No Spacing", 1, 1):
            spacing = styles[name].paragraph_format
            spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.0
        # An empty cell is as tall as its style's font.
        self.in_table = styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH)
        self.in_table.base_style, self.in_table.font.size = styles["No Spacing"], Pt(7)
        styles["No Spacing"].base_style = styles["Normal"]
        section = self.word.sections[0]
        self.turn(section, is_landscape=False)
        footer = section.footer.paragraphs[0]
        footer.text, footer.alignment = f"{title}, page ", WD_ALIGN_PARAGRAPH.CENTER
        _field(footer, footer, "PAGE")

    def turn(self, section: Any, is_landscape: bool) -> None:
        width, height = reversed(_A4) if is_landscape else _A4
        section.orientation = WD_ORIENT.LANDSCAPE if is_landscape else WD_ORIENT.PORTRAIT
        section.page_width, section.page_height = Cm(width), Cm(height)
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Cm(_MARGIN)
        self.is_landscape, self.width = is_landscape, width - 2 * _MARGIN

    def contents(self, titles: list[str]) -> None:
        """A table of contents that Word can update. It has no page numbers, which only Word could work out."""
        lines = [self.word.add_paragraph(title, "No Spacing") for title in titles]
        _field(lines[0], lines[-1], r'TOC \o "1-1" \n \h', is_around=True)

    def chapter(self, title: str, chapter: Chapter) -> None:
        blocks = (block for part in chapter.parts for block in part.blocks)
        is_wide = any(isinstance(b, Listing) and sum(b.widths) > _UPRIGHT_CHARACTERS for b in blocks)
        if is_wide != self.is_landscape:
            self.turn(self.word.add_section(), is_wide)
        self.word.add_heading(title, 1)
        for part in chapter.parts:
            if part.heading:
                self.word.add_heading(_NOT_XML.sub(" ", part.heading), 2)
            for block, following in zip(part.blocks, [*part.blocks[1:], None], strict=False):
                if isinstance(block, Passage):
                    is_introduction = not part.heading and following is None and part is not chapter.parts[-1]
                    leads = is_introduction or isinstance(following, Listing | Charts)
                    self.paragraph(block).paragraph_format.keep_with_next = leads
                elif isinstance(block, Listing):
                    self.table(block, is_charted=isinstance(following, Charts))
                else:
                    self.pictures(block)

    def paragraph(self, passage: Passage) -> Any:
        text = passage.text.removeprefix("•  ")
        paragraph = self.word.add_paragraph(style="List Bullet" if text != passage.text else None)
        _write(paragraph, Passage(text, passage.style), passage.style.size)
        return paragraph

    def table(self, listing: Listing, is_charted: bool) -> None:
        total = sum(listing.widths)
        size = max(6.0, min(9.0, self.width / total / _CHARACTER // 0.5 * 0.5))
        table = self.word.add_table(0, len(listing.widths))
        table.autofit = False
        for column, width in zip(table.columns, listing.widths, strict=True):
            column.width = Cm(width * min(self.width / total, 15 * _CHARACTER))
        sides = "".join(f'<w:{side} w:w="60" w:type="dxa"/>' for side in ("left", "right"))
        look = table._tbl.tblPr.find(qn("w:tblLook"))
        look.addprevious(parse_xml(f"<w:tblCellMar {nsdecls('w')}>{sides}</w:tblCellMar>"))
        style = self.in_table.style_id
        is_short = len(listing.rows) <= _LONGEST_UNBROKEN
        for index, passages in enumerate(listing.rows):
            row, is_header = table.add_row(), index == 0 and listing.has_header
            row._tr.get_or_add_trPr().extend(map(OxmlElement, ["w:cantSplit", *["w:tblHeader"] * is_header]))
            cells = iter(row.cells)
            for passage in passages:
                cell, *covered = (next(cells) for _ in range(passage.span))
                cell = cell.merge(covered[-1]) if covered else cell
                _dress(cell, passage)
                paragraph = cell.paragraphs[0]
                paragraph._p.style = style
                if passage.style.align == "right":
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                elif passage.style.indent and passage is not passages[0]:
                    paragraph.paragraph_format.left_indent = Pt(5)
                if is_header or (is_short and (is_charted or index + 1 < len(listing.rows))):
                    paragraph.paragraph_format.keep_with_next = True
                _write(paragraph, passage, size)
        gap = self.word.add_paragraph(style=self.in_table).paragraph_format
        gap.line_spacing, gap.keep_with_next = Pt(4), is_charted and is_short

    def pictures(self, block: Charts) -> None:
        paragraph = self.word.add_paragraph()
        for chart in block.charts:
            self.charts += 1
            link = self.word.part.relate_to(self.chart_part(chart, block.sheet), RELATIONSHIP_TYPE.CHART)
            width = Cm(min(self.width / len(block.charts) - 0.1, 17))
            title = quoteattr(_NOT_XML.sub(" ", chart.title))
            drawing = _DRAWING.format(width=width, height=Cm(6.2), number=self.charts, title=title, link=link)
            paragraph.add_run()._r.append(parse_xml(drawing))

    def chart_part(self, chart: Chart, sheet: Sheet) -> Part:
        """The chart as it is in a workbook, with a workbook of its numbers for Word's Edit Data."""
        package, space = self.word.part.package, draw_chart(chart, sheet)._write()
        space.append(parse_xml(f'<c:externalData {nsdecls("c", "r")} r:id="rId1"/>'))
        part = Part(
            PackURI(f"/word/charts/chart{self.charts}.xml"),
            CONTENT_TYPE.DML_CHART,
            etree.tostring(space),
            package,
        )
        name = PackURI(f"/word/embeddings/chart{self.charts}.xlsx")
        part.relate_to(
            Part(name, CONTENT_TYPE.SML_SHEET, _numbers(chart, sheet), package), RELATIONSHIP_TYPE.PACKAGE
        )
        return part


def _numbers(chart: Chart, sheet: Sheet) -> bytes:
    book = openpyxl.Workbook()
    book.active.title = sheet.name
    for area in (area for series in chart.series for area in (series.x, series.y)):
        for row in range(area.top, area.bottom + 1):
            content = sheet.cells.get((row, area.left), (None,))[0]
            value = content.value if isinstance(content, Formula) else content
            cell = book.active.cell(
                row, area.left, _NOT_XML.sub(" ", value) if isinstance(value, str) else value
            )
            if isinstance(value, str):
                cell.data_type = "s"
    book.save(file := io.BytesIO())
    return file.getvalue()


def _write(paragraph: Any, passage: Passage, size: float) -> None:
    font, style = paragraph.add_run(_NOT_XML.sub(" ", passage.text)).font, passage.style
    font.bold, font.italic, font.size = style.bold or None, style.italic or None, Pt(size)
    if style.colour:
        font.color.rgb = RGBColor.from_string(style.colour)


def _dress(cell: Any, passage: Passage) -> None:
    style, marks = passage.style, ""
    if style.line_above:
        marks += f'<w:tcBorders><w:top w:val="single" w:sz="4" w:color="{style.line_above}"/></w:tcBorders>'
    if style.fill not in (None, EDITABLE):
        marks += f'<w:shd w:val="clear" w:color="auto" w:fill="{style.fill}"/>'
    marks += '<w:vAlign w:val="center"/>'
    cell._tc.get_or_add_tcPr().extend(parse_xml(f"<w:tcPr {nsdecls('w')}>{marks}</w:tcPr>"))


def _field(first: Any, last: Any, instruction: str, is_around: bool = False) -> None:
    """A field at the end of a paragraph, or one whose result is the paragraphs from ``first`` to ``last``."""
    begin, separate, end = (f'<w:fldChar w:fldCharType="{kind}"/>' for kind in ("begin", "separate", "end"))
    text = first.runs[0]._r if is_around else None
    for content in begin, f"<w:instrText>{instruction}</w:instrText>", separate:
        run = parse_xml(f"<w:r {nsdecls('w')}>{content}</w:r>")
        first._p.append(run) if text is None else text.addprevious(run)
    last._p.append(parse_xml(f"<w:r {nsdecls('w')}>{end}</w:r>"))
