"""Writing the model document as a Word file, with Word's own styles, tables and charts."""

import datetime as dt
import io
import math
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import quoteattr

import docx
import openpyxl
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor
from lxml import etree
from openpyxl.chart.layout import Layout, ManualLayout

from xlscore.batch.word_tables import NOT_XML, table_xml
from xlscore.batch.xlsx.charts import draw_chart
from xlscore.report.document.parts import Block, Chapter, Figure, Heading, Paragraph, Plot, Table
from xlscore.report.layout.page import ACCENT, ALERT, INK_GREY, PALE
from xlscore.report.layout.sheet import FONT, Area, Chart, Series, Sheet, Style
from xlscore.saving import atomic_write
from xlscore.version import __version__
from xlscore.workflow.document import Document

# In centimetres.
_A4, _MARGIN, _CHART_HEIGHT = (21.0, 29.7), 2.0, 6.8
_WIDTH = _A4[0] - 2 * _MARGIN
_STYLES = {
    "Normal": (10.5, None, 0, 6),
    "Title": (24, ACCENT, 0, 6),
    "Heading 1": (15, ACCENT, 18, 5),
    "Heading 2": (12, ACCENT, 10, 3),
    "Caption": (9, ACCENT, 6, 3),
    "List Bullet": (10.5, None, 0, 3),
    "Footer": (8, INK_GREY, 0, 0),
    "Table Text": (9, None, 1.5, 1.5),
    "Note": (9, INK_GREY, 0, 6),
    "Formula": (10.5, None, 2, 8),
    "Summary": (11, None, 6, 10),
    "Alert": (11, None, 10, 10),
}
"""Each one's size, colour, and space before and after."""
_LOOKS = {"body": "Normal", "bullet": "List Bullet"}
_DRAWING = (
    f"<w:drawing {nsdecls('w', 'wp', 'a', 'c', 'r')}>"
    '<wp:inline distT="0" distB="0" distL="0" distR="0"><wp:extent cx="{width}" cy="{height}"/>'
    '<wp:docPr id="{number}" name="Chart {number}" descr={title}/><a:graphic>'
    '<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart"><c:chart r:id="{link}"/>'
    "</a:graphicData></a:graphic></wp:inline></w:drawing>"
)


def save_document(document: Document, path: str | os.PathLike[str]) -> None:
    """The contents follow the first chapter, so that the findings are on the first page."""
    writer = _Writer(document.title, document.about)
    writer.word.add_paragraph(document.title, "Title")
    writer.paragraph(
        Paragraph(f"{document.about} Written by xlscore {__version__} on {dt.date.today()}.", "note")
    )
    titles = [f"{number}  {chapter.title}" for number, chapter in enumerate(document.chapters, 1)]
    for title, chapter in zip(titles, document.chapters, strict=True):
        writer.chapter(title, chapter)
        if title == titles[0]:
            unbroken = (" ".join(text.split()).replace(" ", "\N{NO-BREAK SPACE}") for text in titles[1:])
            writer.paragraph(
                Paragraph("   ·   ".join(unbroken), "note", "Contents:")
            ).paragraph_format.space_before = Pt(10)
    with atomic_write(path) as file:
        writer.word.save(file)


class _Writer:
    def __init__(self, title: str, about: str) -> None:
        self.word: Any = docx.Document()
        self.counts: Counter[str] = Counter()
        facts = self.word.core_properties
        facts.title, facts.author, facts.comments = title, "xlscore", ""
        facts.created = facts.modified = dt.datetime.now(dt.UTC)
        # The library's template is of Word 2010, which later versions open in a mode for old files.
        self.word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']")[0].set(
            qn("w:val"), "15"
        )
        _define_styles(self.word.styles)
        section = self.word.sections[0]
        section.page_width, section.page_height = map(Cm, _A4)
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Cm(_MARGIN)
        footer = section.footer.paragraphs[0]
        footer.text, footer.alignment = NOT_XML.sub(" ", f"{about} Page "), WD_ALIGN_PARAGRAPH.CENTER
        _add_page_number(footer)

    def chapter(self, title: str, chapter: Chapter) -> None:
        self.word.add_heading(title, 1)
        blocks: Sequence[Block | None] = [None, *chapter.blocks, None]
        for before, block, after in zip(blocks, blocks[1:], blocks[2:], strict=False):
            match block:
                case Heading(text):
                    self.word.add_heading(NOT_XML.sub(" ", text), 2)
                case Paragraph():
                    self.paragraph(block).paragraph_format.keep_with_next = (
                        _leads_on(before, block, after) or None
                    )
                case Table():
                    self.table(block)
                case Figure():
                    self.figure(block)

    def paragraph(self, block: Paragraph) -> Any:
        paragraph = self.word.add_paragraph(style=_LOOKS.get(block.look, block.look.capitalize()))
        if block.lead:
            paragraph.add_run(NOT_XML.sub(" ", f"{block.lead} "), "Strong")
        paragraph.add_run(NOT_XML.sub(" ", block.text))
        return paragraph

    def caption(self, kind: str, text: str) -> Any:
        self.counts[kind] += 1
        return self.word.add_paragraph(NOT_XML.sub(" ", f"{kind} {self.counts[kind]}. {text}"), "Caption")

    def table(self, table: Table) -> None:
        if table.caption:
            self.caption("Table", table.caption).paragraph_format.keep_with_next = True
        gap = self.word.add_paragraph(style="Table Text")
        gap.paragraph_format.line_spacing = Pt(5)
        gap.paragraph_format.keep_with_next = not table.caption or None
        gap._p.addprevious(parse_xml(table_xml(table, Cm(_WIDTH).twips, nsdecls("w"))))

    def figure(self, figure: Figure) -> None:
        self.caption("Figure", figure.caption).paragraph_format.keep_with_next = True
        paragraph = self.word.add_paragraph()
        for plot in figure.plots:
            self.counts["chart"] += 1
            link = self.word.part.relate_to(
                self.chart_part(plot, len(figure.plots) == 1), RELATIONSHIP_TYPE.CHART
            )
            drawing = _DRAWING.format(
                width=Cm(_WIDTH / len(figure.plots) - 0.05),
                height=Cm(_CHART_HEIGHT),
                number=self.counts["chart"],
                title=quoteattr(plot.title),
                link=link,
            )
            paragraph.add_run()._r.append(parse_xml(drawing))

    def chart_part(self, plot: Plot, is_alone: bool) -> Part:
        """The chart as it is in a workbook, with a workbook of its numbers for Word's Edit Data."""
        chart, sheet = _on_a_sheet(plot)
        drawn = draw_chart(chart, sheet)
        _fill_the_frame(drawn, plot, is_alone)
        package, space, number = self.word.part.package, drawn._write(), self.counts["chart"]
        space.append(parse_xml(f'<c:externalData {nsdecls("c", "r")} r:id="rId1"/>'))
        part = Part(
            PackURI(f"/word/charts/chart{number}.xml"), CONTENT_TYPE.DML_CHART, etree.tostring(space), package
        )
        name = PackURI(f"/word/embeddings/chart{number}.xlsx")
        part.relate_to(Part(name, CONTENT_TYPE.SML_SHEET, _saved(sheet), package), RELATIONSHIP_TYPE.PACKAGE)
        return part


def _leads_on(before: Block | None, paragraph: Paragraph, after: Block | None) -> bool:
    """Whether it stays on the page of the next block, which it introduces."""
    if isinstance(after, Table | Figure):
        return before is None or isinstance(before, Heading)
    return isinstance(after, Paragraph) and paragraph.look == "body" and after.look in ("formula", "bullet")


def _define_styles(styles: Any) -> None:
    for name, (size, colour, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style, spacing = styles[name], styles[name].paragraph_format
        style.element.get_or_add_rPr().remove_all("w:rFonts")
        style.element.get_or_add_pPr().remove_all("w:contextualSpacing")
        style.font.name, style.font.size = FONT, Pt(size)
        if colour:
            style.font.color.rgb = RGBColor.from_string(colour)
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.0
    styles["Formula"].font.italic, styles["Formula"].paragraph_format.alignment = (
        True,
        WD_ALIGN_PARAGRAPH.CENTER,
    )
    for name, edge, fill in ("Summary", ACCENT, PALE), ("Alert", ALERT, "FBEDE3"):
        sides = "".join(
            f'<w:{side} w:val="single" w:sz="{24 if side == "left" else 4}" w:space="5" '
            f'w:color="{edge if side == "left" else fill}"/>'
            for side in ("top", "left", "bottom", "right")
        )
        spacing = styles[name].element.pPr.spacing
        spacing.addprevious(parse_xml(f"<w:pBdr {nsdecls('w')}>{sides}</w:pBdr>"))
        spacing.addprevious(
            parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:color="auto" w:fill="{fill}"/>')
        )
        styles[name].paragraph_format.left_indent = styles[name].paragraph_format.right_indent = Pt(7)


def _fill_the_frame(drawn: Any, plot: Plot, is_alone: bool) -> None:
    """Left to itself a small chart gives most of its room to margins, and turns its labels to fit more of them."""
    left, right = (0.1, 0.22) if is_alone else (0.19, 0.06)
    bottom = 0.19 if is_alone else 0.33
    area = {"x": left, "y": 0.12, "w": 1 - left - right, "h": 0.88 - bottom}
    drawn.layout = Layout(ManualLayout("inner", "edge", "edge", **area))
    if is_alone and drawn.legend:
        drawn.legend.position = "r"
    for axis, own in (drawn.x_axis, plot.x), (drawn.y_axis, plot.y):
        axis.majorUnit = own.step


def _on_a_sheet(plot: Plot) -> tuple[Chart, Sheet]:
    """Each line has a column for x and one for y. All are of one length, or LibreOffice drops the shorter lines."""
    cells: dict[tuple[int, int], Any] = {}
    series, rows = [], max(len(line.x) for line in plot.lines)
    for k, line in enumerate(plot.lines):
        known = [point for point in zip(line.x, line.y, strict=True) if all(map(math.isfinite, point))]
        for row, point in enumerate(known, 1):
            cells |= {(row, 2 * k + column): (value, Style()) for column, value in enumerate(point, 1)}
        x, y = (Area(1, 2 * k + column, rows, 2 * k + column) for column in (1, 2))
        if known:
            series.append(Series(line.name, x, y, line.colour, line.look, markers=line.look == "none"))
    titles, formats = (plot.title, plot.x.title, plot.y.title), (plot.x.number_format, plot.y.number_format)
    chart = Chart("scatter", *titles, series, Area(1, 1, 1, 1), *formats, plot.x.limits, plot.y.limits)
    return chart, Sheet("Data", cells)


def _saved(sheet: Sheet) -> bytes:
    book = openpyxl.Workbook()
    book.active.title = sheet.name
    for (row, column), (value, _) in sheet.cells.items():
        book.active.cell(row, column, value)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _add_page_number(paragraph: Any) -> None:
    paragraph._p.append(
        parse_xml(f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>')
    )
