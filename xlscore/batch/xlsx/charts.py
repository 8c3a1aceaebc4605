"""Drawing a chart with openpyxl."""

import math
from functools import cache
from typing import Any

from openpyxl.chart import BarChart, LineChart, ScatterChart
from openpyxl.chart.data_source import (
    AxDataSource,
    NumData,
    NumDataSource,
    NumFmt,
    NumRef,
    NumVal,
    StrData,
    StrRef,
    StrVal,
)
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import Series, SeriesLabel, XYSeries
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.drawing.text import CharacterProperties, Font, Paragraph, ParagraphProperties, RegularTextRun

from xlscore.batch.columns import spell_number
from xlscore.batch.xlsx.cell_text import stored_text
from xlscore.report.layout.sheet import FONT, Area, Chart, Formula, Sheet, Value

_POINT = 12_700
_INK, _SOFT_INK, _AXIS, _GRID = "262626", "595959", "A6A6A6", "E5E5E5"


def draw_chart(chart: Chart, sheet: Sheet) -> Any:
    drawn = ScatterChart(scatterStyle="lineMarker") if chart.kind == "scatter" else BarChart(gapWidth=50)
    drawn.series = [_series(chart, index, sheet) for index, s in enumerate(chart.series) if not s.is_second]
    drawn.title = _title(chart.title, 12, _INK, bold=True)
    drawn.varyColors = drawn.roundedCorners = drawn.visible_cells_only = False
    drawn.graphical_properties = GraphicalProperties(solidFill="FFFFFF", ln=_line(_GRID))
    drawn.plot_area.spPr = GraphicalProperties(noFill=True, ln=_line(None))
    over = chart.over
    drawn.anchor = TwoCellAnchor(
        _from=AnchorMarker(col=over.left - 1, row=over.top - 1),
        to=AnchorMarker(col=over.right, row=over.bottom),
    )
    if len(chart.series) > 1:
        drawn.legend.position, drawn.legend.overlay, drawn.legend.txPr = "b", False, _labels()
    else:
        drawn.legend = None

    x, y = drawn.x_axis, drawn.y_axis
    _dress(x, chart.x_title, chart.x_format, chart.x_range if chart.kind == "scatter" else None)
    _dress(y, chart.y_title, chart.y_format, chart.y_range)
    x.axPos, y.axPos = "b", "l"
    if chart.kind == "scatter":
        x.crosses = y.crosses = "min"
        x.crossBetween = y.crossBetween = "midCat"
    else:
        x.majorGridlines, x.majorTickMark, y.crossBetween = None, "none", "between"
        heights = [value for series in chart.series for value in _values(series.y, sheet)]
        if not chart.y_range and not any(isinstance(value, int | float) and value < 0 for value in heights):
            y.scaling.min = 0  # Left to itself, Excel cuts off the foot of bars that are alike.
    if chart.kind == "bar":
        # The first category on top, each of them named, and the values still along the bottom.
        drawn.type, x.scaling.orientation, x.tickLblSkip = "bar", "maxMin", 1
        x.axPos, y.axPos, y.crosses, y.tickLblPos = "l", "b", "max", "nextTo"
    uprights = [x if chart.kind == "bar" else y]
    seconds = [_series(chart, index, sheet) for index, s in enumerate(chart.series) if s.is_second]
    if seconds:
        lines = LineChart(ser=seconds, varyColors=False, marker=True)
        under, right = lines.x_axis, lines.y_axis
        _dress(right, chart.second_title, chart.second_format, None)
        under.axId, under.crossAx, under.delete, under.axPos = 20, 200, True, "b"
        right.axId, right.crossAx, right.axPos, right.crosses, right.tickLblPos = (
            200,
            20,
            "r",
            "max",
            "nextTo",
        )
        right.majorGridlines, right.scaling.min, right.crossBetween = None, 0, "between"
        uprights.append(right)
        drawn += lines
    for title in filter(None, (axis.title for axis in uprights)):
        title.tx.rich.bodyPr.rot, title.tx.rich.bodyPr.vert = -90 * 60_000, "horz"
    return drawn


def _dress(axis: Any, title: str, number_format: str, limits: tuple[float, float] | None) -> None:
    axis.delete = False
    axis.title = _title(title, 9, _SOFT_INK) if title else None
    axis.numFmt = NumFmt(formatCode=number_format, sourceLinked=False)
    axis.tickLblPos, axis.majorTickMark, axis.minorTickMark = "low", "out", "none"
    axis.crosses, axis.scaling.orientation = "autoZero", "minMax"
    axis.txPr = _labels()
    axis.spPr = GraphicalProperties(ln=_line(_AXIS))
    if axis.majorGridlines:
        axis.majorGridlines.spPr = GraphicalProperties(ln=_line(_GRID))
    if limits and -math.inf < limits[0] < limits[1] < math.inf:
        axis.scaling.min, axis.scaling.max = limits


def _series(chart: Chart, index: int, sheet: Sheet) -> Any:
    series = chart.series[index]
    kind = XYSeries if chart.kind == "scatter" else Series
    drawn = kind(idx=index, order=index, tx=SeriesLabel(v=stored_text(series.name)))
    values = NumDataSource(numRef=_numbers(series.y, sheet))
    if chart.kind != "scatter":
        labels = _values(series.x, sheet)
        if any(isinstance(label, str) for label in labels):
            points = [
                StrVal(i, stored_text(str(label))) for i, label in enumerate(labels) if label is not None
            ]
            cache = StrData(ptCount=len(labels), pt=points)
            drawn.cat = AxDataSource(strRef=StrRef(series.x.on(sheet.name), cache))
        else:
            drawn.cat = AxDataSource(numRef=_numbers(series.x, sheet))
        drawn.val = values
        if not series.is_second:
            drawn.invertIfNegative = False
            drawn.spPr = GraphicalProperties(solidFill=series.colour, ln=_line(None))
            return drawn
    else:
        drawn.xVal, drawn.yVal = AxDataSource(numRef=_numbers(series.x, sheet)), values

    drawn.smooth = False
    line = _line(None if series.line == "none" else series.colour, 2 if series.line == "solid" else 1.25)
    line.prstDash = "dash" if series.line == "dashed" else "solid"
    drawn.spPr = GraphicalProperties(ln=line)
    dot = GraphicalProperties(solidFill=series.colour, ln=_line(series.colour))
    drawn.marker = Marker("circle", size=7, spPr=dot) if series.markers else Marker("none")
    return drawn


def _values(area: Area, sheet: Sheet) -> list[Value]:
    contents = (
        sheet.cells.get((row, column), (None,))[0]
        for row in range(area.top, area.bottom + 1)
        for column in range(area.left, area.right + 1)
    )
    return [content.value if isinstance(content, Formula) else content for content in contents]


def _numbers(area: Area, sheet: Sheet) -> Any:
    """A reference with a copy of its numbers, from which a preview draws the chart."""
    values = _values(area, sheet)
    points = [
        NumVal(index, v=spell_number(float(value)))
        for index, value in enumerate(values)
        if value is not None and not isinstance(value, str) and math.isfinite(value)
    ]
    return NumRef(area.on(sheet.name), NumData("General", len(values), points) if points else None)


def _line(colour: str | None, points: float = 0.75) -> Any:
    return LineProperties(w=round(points * _POINT), solidFill=colour, noFill=colour is None)


@cache
def _lettering(size: int, colour: str, bold: bool = False) -> Any:
    return CharacterProperties(sz=100 * size, b=bold, solidFill=colour, latin=Font(FONT))


def _title(text: str, size: int, colour: str, bold: bool = False) -> Any:
    lettering = _lettering(size, colour, bold)
    run = RegularTextRun(lettering, stored_text(text))
    paragraph = Paragraph(pPr=ParagraphProperties(defRPr=lettering), r=[run])
    return Title(tx=Text(rich=RichText(p=[paragraph])), overlay=False)


@cache
def _labels() -> Any:
    properties = ParagraphProperties(defRPr=_lettering(9, _SOFT_INK))
    return RichText(p=[Paragraph(pPr=properties, endParaRPr=CharacterProperties(), r=[])])
