"""Drawing a sheet's charts in Calc."""

import math
from typing import Any

from xlscore.calc.cells import in_calc, range_of
from xlscore.report.layout.sheet import FONT, Area, Chart, Series, Sheet

_NAME = "xlscore chart "
"""As in the other hosts, so that each replaces the others' charts."""
_SERVICES = "com.sun.star.chart2."
_GRID, _SOFT_INK = 0xE5E5E5, 0x595959


def draw_charts(target: Any, sheet: Sheet, uno: Any) -> None:
    page = target.DrawPage
    for shape in [page.getByIndex(index) for index in range(page.Count)]:
        if shape.Name.startswith(_NAME):
            page.remove(shape)
    for number, chart in enumerate(sheet.charts, 1):
        over = range_of(target, chart.over)
        corner, size = over.Position, over.Size
        box = uno.createUnoStruct("com.sun.star.awt.Rectangle", corner.X, corner.Y, size.Width, size.Height)
        target.Charts.addNewByName("", box, [range_of(target, chart.series[0].y).RangeAddress], False, False)
        shape = page.getByIndex(page.Count - 1)
        shape.Name, shape.Anchor = f"{_NAME}{number}", over.getCellByPosition(0, 0)
        _Drawing(shape.Model, chart, sheet.name, uno).draw()


class _Drawing:
    def __init__(self, model: Any, chart: Chart, sheet: str, uno: Any) -> None:
        self.model, self.chart, self.sheet, self.uno = model, chart, sheet, uno
        self.services = uno.getComponentContext().ServiceManager

    def draw(self) -> None:
        model, chart = self.model, self.chart
        model.lockControllers()
        diagram = model.getFirstDiagram()
        diagram.IncludeHiddenCells = True
        diagram.getWall().FillStyle = diagram.getWall().LineStyle = "NONE"
        self.title(model, chart.title, 12)
        model.HasLegend = len(chart.series) > 1
        if len(chart.series) > 1:
            model.Legend.Alignment, model.Legend.CharHeight = "BOTTOM", 9
            model.Legend.FillStyle = model.Legend.LineStyle = "NONE"

        plane = diagram.getCoordinateSystems()[0]
        plane.SwapXAndYAxis = chart.kind == "bar"
        kinds = [self.kind("Scatter" if chart.kind == "scatter" else "Column", is_second=False)]
        x = self.axis(plane.getAxisByDimension(0, 0), chart.x_title, chart.x_format, chart.kind != "bar")
        y = self.axis(plane.getAxisByDimension(1, 0), chart.y_title, chart.y_format, chart.kind == "bar")
        self.scale(y, chart.y_range)
        y.getGridProperties().LineColor = _GRID
        if chart.kind == "scatter":
            self.scale(x, chart.x_range, AxisType=0, Categories=None)
            x.CrossoverPosition = y.CrossoverPosition = "START"
        else:
            order = "REVERSE" if chart.kind == "bar" else "MATHEMATICAL"
            self.scale(x, None, Categories=self.data("categories", chart.series[0].x), Orientation=order)
            x.LabelPosition, y.CrossoverPosition = "OUTSIDE_START", "END" if chart.kind == "bar" else "START"
        if any(series.is_second for series in chart.series):
            second = self.axis(self.make("Axis"), chart.second_title, chart.second_format, is_level=False)
            second.CrossoverPosition = "END"
            plane.setAxisByDimension(1, second, 1)
            kinds.append(self.kind("Line", is_second=True))
        plane.setChartTypes(kinds)
        model.unlockControllers()

    def make(self, service: str) -> Any:
        return self.services.createInstance(_SERVICES + service)

    def kind(self, name: str, is_second: bool) -> Any:
        kind = self.make(f"{name}ChartType")
        kind.setDataSeries([self.series(item) for item in self.chart.series if item.is_second == is_second])
        return kind

    def series(self, series: Series) -> Any:
        drawn, values = self.make("DataSeries"), self.data("values-y", series.y)
        values.setLabel(self.sequence("label", '"' + series.name.replace('"', '""') + '"'))
        drawn.setData([self.data("values-x", series.x), values] if self.chart.kind == "scatter" else [values])
        drawn.Color, drawn.AttachedAxisIndex = int(series.colour, 16), int(series.is_second)
        if self.chart.kind == "scatter" or series.is_second:
            drawn.LineStyle = {"solid": "SOLID", "dashed": "DASH", "none": "NONE"}[series.line]
            drawn.LineWidth = 70 if series.line == "solid" else 40
            drawn.LineDash = self.uno.createUnoStruct("com.sun.star.drawing.LineDash", 0, 1, 150, 1, 150, 120)
            symbol = drawn.Symbol
            symbol.Style, symbol.StandardSymbol = "STANDARD" if series.markers else "NONE", 8
            drawn.Symbol = symbol
        else:
            drawn.BorderStyle = "NONE"
        return drawn

    def data(self, role: str, area: Area) -> Any:
        data = self.make("data.LabeledDataSequence")
        data.setValues(self.sequence(role, in_calc(area.on(self.sheet))))
        return data

    def sequence(self, role: str, source: str) -> Any:
        sequence = self.model.getDataProvider().createDataSequenceByRangeRepresentation(source)
        sequence.Role = role
        return sequence

    def title(self, owner: Any, text: str, size: int, is_level: bool = True) -> None:
        if text:
            title, run = self.make("Title"), self.make("FormattedString")
            run.setString(text)
            run.CharFontName, run.CharHeight, run.CharWeight = FONT, size, 150 if size > 9 else 100
            title.setText([run])
            title.TextRotation = 0 if is_level else 90
            owner.setTitleObject(title)

    def axis(self, axis: Any, title: str, number_format: str, is_level: bool) -> Any:
        self.title(axis, title, 9, is_level)
        axis.CharFontName, axis.CharHeight, axis.CharColor = FONT, 9, _SOFT_INK
        if number_format != "General":
            english = self.uno.createUnoStruct("com.sun.star.lang.Locale", "en", "US", "")
            key = self.model.getNumberFormats().addNewConverted(number_format, english, english)
            axis.LinkNumberFormatToSource, axis.NumberFormat = False, key
        return axis

    def scale(self, axis: Any, limits: tuple[float, float] | None, **fields: Any) -> None:
        scale = axis.getScaleData()
        if limits and -math.inf < limits[0] < limits[1] < math.inf:
            fields |= {"Minimum": float(limits[0]), "Maximum": float(limits[1])}
        for name, value in fields.items():
            setattr(scale, name, value)
        axis.setScaleData(scale)
