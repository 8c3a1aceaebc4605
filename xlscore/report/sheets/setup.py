"""The Setup sheet: every option and each column's role, for the next run to read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from xlscore.model.bins import Characteristic, Values
from xlscore.options import OPTIONS, Option, Options, values
from xlscore.report.layout.page import EDITABLE, HEADING, QUIET, RULE, TEXT, Page, cell_style, fitting_width
from xlscore.report.layout.sheet import Area, DropDown, Sheet, Style, Value
from xlscore.report.sheets.setup_reader import BY_COLUMN, ROLES
from xlscore.table.text import fold

_INPUT = replace(cell_style(None, TEXT), fill=EDITABLE, line_above=RULE)
_TEXT_INPUT = replace(_INPUT, number_format="@")
_RULED = replace(cell_style(None, TEXT), line_above=RULE)
_REMARK = replace(cell_style(None, QUIET), line_above=RULE)
_COLUMNS = ["Column", "Role", "Used as", *BY_COLUMN, "Bins of the last card"]


def setup_sheet(
    name: str,
    options: Options,
    uses: Mapping[str, str],
    choices: Mapping[str, Sequence[str]],
    learned: Sequence[Characteristic] = (),
) -> Sheet:
    """``uses`` says what each characteristic and other column is; ``choices`` fill drop-downs, by option."""
    widths = [
        fitting_width(uses, 22, 44),
        fitting_width([options.gain or "", options.loss or ""], 24, 44),
        17,
        11,
        16,
        22,
        14,
        26,
        34,
    ]
    about = (
        "The next run reads this sheet. Edit the yellow cells; a blank one takes the default. "
        "A flag or a keyword overrides what stands here."
    )
    page = Page.titled(name, widths, "Setup", about)
    lists = _Lists(page)
    page.gap()
    page.header([("Option", None), ("Value", None), ("Meaning", None), *[("", None)] * (page.span - 3)])
    singles = (option for option in OPTIONS if option.form == "single")
    for topic, group in groupby(singles, lambda option: option.topic):
        page.put(page.row, 1, topic, replace(HEADING, size=10))
        page.heights[page.row] = 18
        page.row += 1
        for option in group:
            page.put(page.row, 1, option.name, _RULED)
            page.put(page.row, 2, *_input(option, getattr(options, option.name)))
            lists.offer(Area(page.row, 2, page.row, 2), choices.get(option.name, option.choices))
            page.say(option.help, _REMARK, left=3)

    page.heading(
        "Columns",
        "Monotone: up or down, as the points go when the value rises. Edges: 12; 24; 36, each edge in the bin above "
        "it. Groups: own, free; rent. Special codes: -999; -1. To adjust the learned bins, copy them from the last "
        "column into Edges or Groups, edit them, and fit again.",
    )
    page.header([(header, None) for header in _COLUMNS])
    top = page.row
    _column_rows(page, options, uses, {fold(item.name): item for item in learned})
    lists.offer(Area(top, 2, page.row - 1, 2), ROLES)
    lists.offer(Area(top, 4, page.row - 1, 4), ("up", "down"))
    return page.sheet(drop_downs=lists.drop_downs, landscape=True)


def _input(option: Option, value: object) -> tuple[Value, Style]:
    written = values.written(option.read, value)
    is_text = isinstance(written, str) or option.read in (values.text, values.clusters, values.cost_matrix)
    return written, _TEXT_INPUT if is_text else _INPUT


def _column_rows(
    page: Page, options: Options, uses: Mapping[str, str], learned: Mapping[str, Characteristic]
) -> None:
    roles = {fold(column): role for role in reversed(ROLES[1:]) for column in getattr(options, role)}
    by_column = [option for name in BY_COLUMN.values() for option in OPTIONS if option.name == name]
    for column, use in uses.items():
        page.put(page.row, 1, column, _RULED)
        page.put(page.row, 2, roles.get(fold(column), ROLES[0]), _TEXT_INPUT)
        page.put(page.row, 3, use.split(",")[0], _REMARK)
        for position, option in enumerate(by_column, 4):
            given = {fold(name): value for name, value in getattr(options, option.name).items()}
            page.put(page.row, position, values.written(option.read, given.get(fold(column))), _TEXT_INPUT)
        page.say(_bins_text(learned.get(fold(column))), replace(_REMARK, number_format="@"), left=page.span)
        page.heights[page.row - 1] = min(page.heights[page.row - 1], 56)


def _bins_text(item: Characteristic | None) -> str:
    if item is None or item.kind == "group":
        return ""
    if item.kind == "number":
        return str(values.written(values.edges, item.edges) or "")
    groups = tuple(bin.values for bin in item.bins if isinstance(bin, Values))
    return str(values.written(values.groups, groups) or "")[:30_000]


class _Lists:
    """The choices of the drop-downs, each list in a hidden column."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.drop_downs: list[DropDown] = []
        self._areas: dict[tuple[str, ...], Area] = {}

    def offer(self, cells: Area, choices: Sequence[str]) -> None:
        if not choices:
            return
        if (key := tuple(choices)) not in self._areas:
            column = self.page.span + 2 + len(self._areas)
            self.page.widths[column] = 0
            for row, choice in enumerate(choices, 1):
                self.page.put(row, column, choice)
            self._areas[key] = Area(1, column, len(choices), column)
        self.drop_downs.append(DropDown(cells, self._areas[key]))
