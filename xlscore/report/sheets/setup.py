"""The Setup sheet: every option and each column's role, for the next run to read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from xlscore.model.bins import Characteristic, Values
from xlscore.options import OPTIONS, Option, Options, find_option, values
from xlscore.report.layout.page import (
    COUNT,
    EDITABLE,
    HEADING,
    QUIET,
    RULE,
    TEXT,
    WARNING,
    Page,
    cell_style,
    fitting_width,
)
from xlscore.report.layout.sheet import Area, DropDown, Sheet
from xlscore.sample.outcome import Status
from xlscore.settings.setup_sheet import AS_WRITTEN, BY_COLUMN, KEEP, ROLES, VERDICTS
from xlscore.table.text import fold

_INPUT = replace(cell_style(None, TEXT), fill=EDITABLE, line_above=RULE)
_TEXT_INPUT = replace(_INPUT, number_format="@")
_RULED = replace(cell_style(None, TEXT), line_above=RULE)
_REMARK = replace(cell_style(None, QUIET), line_above=RULE)
_COLUMNS = ["Column", "Role", "Used as", *BY_COLUMN, KEEP, "Bins of the last card"]
_WIDTHS = {"Monotone": 11, "Groups": 18, "Blank": 9, "Reason": 20, "Points": 24, KEEP: 7, _COLUMNS[-1]: 28}
_SPARE_RULES = 3


def setup_sheet(
    name: str,
    options: Options,
    uses: Mapping[str, str],
    choices: Mapping[str, Sequence[str]],
    learned: Sequence[Characteristic] = (),
    statuses: Sequence[Status] = (),
    problem: str = "",
) -> Sheet:
    """``uses`` says what each characteristic and other column is; ``choices`` fill drop-downs, by option."""
    typed = [text or "" for text in (options.gain, options.loss, options.bad, options.where, *options.rule)]
    names = [*uses, *(status.value for status in statuses)]
    widths = [fitting_width(names, 22, 44), fitting_width(typed, 26, 50), 23]
    widths += [_WIDTHS.get(title, 16) for title in _COLUMNS[3:]]
    about = (
        "The next run reads this sheet. Edit the yellow cells; a blank one takes the default. "
        "A flag or a keyword overrides what stands here."
    )
    page = Page.titled(name, widths, "Setup", about)
    lists = _Lists(page)
    if problem:
        page.say(f"To be settled before a fit: {problem}", WARNING)
    page.gap()
    _header(page, "Option", "Value", "In plain words", "Meaning")
    listed = (
        option for option in OPTIONS if option.form in ("single", "lines") and option.topic != "Database"
    )
    for topic, group in groupby(listed, lambda option: option.topic):
        page.put(page.row, 1, topic, replace(HEADING, size=10))
        page.heights[page.row] = 18
        page.row += 1
        for option in group:
            value = getattr(options, option.name)
            for index, line in enumerate(
                [*value, *[None] * _SPARE_RULES] if option.form == "lines" else [value]
            ):
                lists.offer(Area(page.row, 2, page.row, 2), choices.get(option.name, option.choices))
                _option_row(page, option, line, is_first=index == 0)
        if topic == "Outcome" and statuses:
            _status_rows(page, lists, statuses, options.label)
            _header(page, "Option", "Value", "In plain words", "Meaning")

    page.heading(
        "Columns",
        "Monotone: how the points go as the value rises. Edges: 12; 24; 36, each edge in the bin above it. Groups: "
        "own, free; rent. Special codes: -7, -8; -9. Order: low; middle; high. Blank: the points of a blank. "
        "Points: pins, such as below 25=12; 25 to 39=30. Keep: "
        "stays on the card, however weak. To adjust the learned bins, copy them from the last column into Edges or "
        "Groups, or change them on the Characteristics sheet, and fit again.",
    )
    _header(page, *_COLUMNS)
    top = page.row
    _column_rows(page, options, uses, {fold(item.title): item for item in learned})
    offers = {"Role": ROLES, KEEP: ("yes", "no")} | {
        title: find_option(n).choices for title, n in BY_COLUMN.items()
    }
    for column, title in enumerate(_COLUMNS if page.row > top else (), 1):
        lists.offer(Area(top, column, page.row - 1, column), offers.get(title, ()))
    return page.sheet(drop_downs=lists.drop_downs, landscape=True)


def _header(page: Page, *titles: str) -> None:
    page.header([(title, None) for title in (*titles, *[""] * (page.span - len(titles)))])


def _option_row(page: Page, option: Option, value: object, is_first: bool) -> None:
    written = values.written(option.read, value)
    is_number = not isinstance(written, str) and option.metavar in (
        "N",
        "C",
        "SHARE",
        "POINTS",
        "ODDS",
        "FACTOR",
    )
    page.put(page.row, 1, option.name, _RULED)
    is_list = option.read in (values.clusters, values.grades)
    page.put(page.row, 2, written, _INPUT if is_number and not is_list else _TEXT_INPUT)
    page.put(page.row, 3, option.title if is_first else None, _RULED)
    page.say(option.help if is_first else "", _REMARK, left=4)


def _status_rows(page: Page, lists: "_Lists", statuses: Sequence[Status], label: str | None) -> None:
    hidden = page.span + 1
    page.widths[hidden] = 0
    page.gap()
    page.say(
        f'Each value of "{label}": good, bad, or ignore for one that is scored but not learned from.', QUIET
    )
    page.put(page.row, hidden, AS_WRITTEN)
    page.header([("Status", None), ("Counts as", None), ("Rows", COUNT)])
    lists.offer(Area(page.row, 2, page.row + len(statuses) - 1, 2), VERDICTS)
    for status in statuses:
        page.put(page.row, 1, status.value, _RULED)
        page.put(page.row, 2, status.role or None, _TEXT_INPUT)
        page.put(page.row, 3, status.rows, cell_style(COUNT, _RULED))
        page.put(page.row, hidden, status.role or None)
        page.row += 1
    page.gap(14)


def _column_rows(
    page: Page, options: Options, uses: Mapping[str, str], learned: Mapping[str, Characteristic]
) -> None:
    roles = {role: set(map(fold, getattr(options, role))) for role in ROLES[1:]}
    given = {
        name: {fold(key): value for key, value in getattr(options, name).items()}
        for name in BY_COLUMN.values()
    }
    kept, known = set(map(fold, options.keep)), set(map(fold, uses))
    # A column that the table lacks keeps its row, so that nothing typed for it is lost.
    named = (
        column for option in OPTIONS if option.topic == "Columns" for column in getattr(options, option.name)
    )
    others = {fold(column): column for column in named if fold(column) not in known}
    for column, use in {**uses, **dict.fromkeys(others.values(), "")}.items():
        page.put(page.row, 1, column, _RULED)
        page.put(page.row, 2, _roles_of(column, roles), _TEXT_INPUT)
        page.put(page.row, 3, use.split(",")[0], _REMARK)
        for position, (name, by_column) in enumerate(given.items(), 4):
            written = values.written(find_option(name).read, by_column.get(fold(column)))
            page.put(page.row, position, written, _TEXT_INPUT)
        page.put(page.row, page.span - 1, "yes" if fold(column) in kept else None, _TEXT_INPUT)
        page.say(_bins_text(learned.get(fold(column))), replace(_REMARK, number_format="@"), left=page.span)
        page.heights[page.row - 1] = min(page.heights[page.row - 1], 56)


def _roles_of(column: str, roles: Mapping[str, set[str]]) -> str:
    return ", ".join(role for role, columns in roles.items() if fold(column) in columns) or ROLES[0]


def _bins_text(item: Characteristic | None) -> str:
    if item is None or item.kind == "group":
        return ""
    if item.kind == "number":
        return str(
            values.written(
                values.edges,
                tuple(map(values.Day, item.edges)) if item.is_date else item.edges,
            )
            or ""
        )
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
        key = tuple(choices)
        if key not in self._areas:
            column = self.page.span + 2 + len(self._areas)
            self.page.widths[column] = 0
            for row, choice in enumerate(choices, 1):
                self.page.put(row, column, choice)
            self._areas[key] = Area(1, column, len(choices), column)
        self.drop_downs.append(DropDown(cells, self._areas[key]))
