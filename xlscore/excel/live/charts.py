"""Drawing a chart in Excel."""

import math
from typing import Any

from xlscore.excel.live import native
from xlscore.excel.live.cells import range_of
from xlscore.report.layout.sheet import Chart, Series

_NAME = "xlscore chart "
"""As in batch mode, so that each replaces the other's charts."""
_TYPES = {"scatter": "xy_scatter_lines", "column": "column_clustered", "bar": "bar_clustered"}
_LINES = {"dashed": native.DASHED, "none": native.NO_LINE}


def remove_our_charts(target: Any) -> None:
    """A copy may have the name of its original. It is the user's, and gets another."""
    charts = list(target.charts)
    names = [chart.name for chart in charts]
    for index, name in reversed(list(enumerate(names))):
        if name.startswith(_NAME):
            if names.index(name) == index:
                charts[index].delete()
            else:
                charts[index].name = f"Copy {index} of {name}"


def draw_chart(target: Any, chart: Chart, number: int) -> None:
    over = range_of(target, chart.over)
    drawn = target.charts.add(
        over.left, over.top, over.width, over.height, name=f"{_NAME}{number}", style=None
    )
    for series in chart.series:
        added = native.add_series(drawn)
        native.put(added, native.Y_VALUES, range_of(target, series.y).api)
        native.put(added, native.X_VALUES, range_of(target, series.x).api)
    drawn.chart_type = _TYPES[chart.kind]
    native.put(drawn, native.PLOTS_VISIBLE_ONLY, False)
    for added, series in zip(drawn.series, chart.series, strict=True):
        _dress_series(added, series, chart.kind == "scatter")
    drawn.title = chart.title
    if len(chart.series) > 1:
        drawn.legend.position = "bottom"
    else:
        drawn.legend.visible = False

    x, y, app = drawn.category_axis, drawn.value_axis, target.book.app
    _dress_axis(app, x, chart.x_title, chart.x_format, chart.x_range if chart.kind == "scatter" else None)
    _dress_axis(app, y, chart.y_title, chart.y_format, chart.y_range)
    if any(series.is_second for series in chart.series):
        _dress_axis(app, drawn.secondary_value_axis, chart.second_title, chart.second_format, None)
        drawn.secondary_value_axis.minimum_scale = 0.0
    if chart.kind == "scatter":
        x.crosses = y.crosses = "minimum"
    if chart.kind == "bar":
        # The first category on top, and the values still along the bottom.
        x.set(reverse_order=True, crosses="maximum")


def _dress_series(drawn: Any, series: Series, is_line: bool) -> None:
    colour = f"#{series.colour}"
    if series.is_second:
        drawn.set(chart_type="line_markers", axis_group="secondary")
    elif not is_line:
        drawn.set(name=series.name, fill_color=colour)
        return
    drawn.set(name=series.name, line_color=colour, marker_style="circle" if series.markers else "none")
    if series.markers:
        drawn.set(marker_size=7, marker_foreground_color=colour, marker_background_color=colour)
    if series.line in _LINES:
        native.put(drawn, native.LINE_STYLE, _LINES[series.line])


def _dress_axis(
    app: Any, axis: Any, title: str, number_format: str, limits: tuple[float, float] | None
) -> None:
    axis.title = title or None
    if number_format != "General":
        native.set_number_format(axis, number_format, app)
    if limits and -math.inf < limits[0] < limits[1] < math.inf:
        axis.set(minimum_scale=float(limits[0]), maximum_scale=float(limits[1]))
