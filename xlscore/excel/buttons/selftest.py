"""The Self-test: every button and function is run in this Excel, and compared with batch mode on a file."""

import math
import platform
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import xlwings

from xlscore.errors import InputError, Place, XlscoreError
from xlscore.excel.buttons.session import open_example
from xlscore.excel.functions.freeze import carry_out, plan_freeze
from xlscore.excel.functions.probes import Probe, probes_for
from xlscore.excel.live import native
from xlscore.excel.live.book import LiveBook
from xlscore.excel.live.cells import range_of, read_range
from xlscore.excel.live.drawing import draw
from xlscore.host.buttons import BUTTONS, act
from xlscore.host.ranges import bulk_values
from xlscore.progress import Progress, silent
from xlscore.report.layout.page import HEADLINE, Page
from xlscore.report.layout.placement import Placement
from xlscore.report.layout.sheet import Formula, Sheet, Style
from xlscore.table.sources.opening import open_book
from xlscore.version import __version__
from xlscore.workflow.example import example_path
from xlscore.workflow.inputs.loading import read_job

_BUTTONS = sorted(
    (name for name in BUTTONS if name not in ("import", "report")), key=lambda name: name != "dipol"
)
"""Those that write sheets about loans. DIPOL comes before the cards, since the later steps need a card."""
_VARYING = "Seconds"
"""The header of the one column that differs from run to run."""

Expected = dict[tuple[int, int], Any]
StepOutcome = tuple[str, str, str]


def run_self_test(app: Any, progress: Progress, source: Path | None = None) -> None:
    """Works on a copy of the example, and leaves it open with a sheet of the outcomes."""
    source = source or example_path()
    book = open_example(app, source)
    outcomes = [("Example", "passed", "The workbook opened.")]
    with tempfile.TemporaryDirectory() as folder:
        twin = Path(shutil.copyfile(source, Path(folder) / book.name))
        for name, step in _steps(book, twin):
            progress(f"Self-test: {name}")
            outcomes.append(_outcome(name, step))
    if native.is_mac():
        outcomes.append(("Functions, Freeze", "skipped", "Worksheet functions need Excel for Windows."))
    placement = Placement(LiveBook(book))
    draw(book, placement.report([_outcome_sheet(placement.name("selftest"), outcomes, app)]))


def _steps(book: Any, twin: Path) -> Iterator[tuple[str, Callable[[], int]]]:
    """Each gives the number of cells that it compared. ``twin`` is the file that batch mode works on."""
    loans = read_job(open_book(twin), {}).reading.table.name
    for name in _BUTTONS:
        yield BUTTONS[name].label, partial(_try_button, book, twin, loans, name)
    yield "A displayed number", partial(_try_display, book)
    if native.is_mac():
        return
    probes: list[Probe] = []
    yield "Sheet for the functions", partial(_prepare, book, twin, probes)
    for probe in probes:
        yield probe.name, partial(_try_function, book, probe)
    yield "Freeze", partial(_try_freeze, book, probes)


def _outcome(name: str, step: Callable[[], int]) -> StepOutcome:
    try:
        return name, "passed", f"Cells equal to batch mode's: {step():,}."
    except Exception as error:
        return name, "FAILED", (str(error) if isinstance(error, XlscoreError) else repr(error))[:1000]


def _try_button(book: Any, twin: Path, loans: str, name: str) -> int:
    from xlscore.batch.xlsx.workbook import save_report

    on_file = open_book(twin)
    report = act(name, on_file, loans, silent).report(Placement(on_file))
    save_report(report, twin, twin)
    native.show(book.sheets[loans])
    live = LiveBook(book)
    draw(book, act(name, live, loans, silent).report(Placement(live)))
    return sum(_compare(book.sheets[sheet.name], _values(sheet)) for sheet in report.sheets)


def _try_display(book: Any) -> int:
    """Values alone would not show that Excel has misread a number format."""
    placement = Placement(LiveBook(book))
    sheet = Sheet(
        placement.name("selftest"), {(1, 1): (12.3456, Style(number_format="#,##0.0%"))}, widths={1: 20}
    )
    draw(book, placement.report([sheet]))
    shown = native.get(book.sheets[sheet.name].range((1, 1)), native.SHOWN_TEXT)
    if not re.fullmatch(r"1\D234\D6\s?%", shown.strip()):
        raise InputError(
            f"1,234.6% is shown as {shown}, so number formats are misread. The values are not affected."
        )
    return 1


def _prepare(book: Any, twin: Path, probes: list[Probe]) -> int:
    placement = Placement(LiveBook(book))
    sheet, made = probes_for(open_book(twin), placement.name("probes", "Self-test functions"))
    draw(book, placement.report([sheet]))
    probes += made
    return _compare(book.sheets[sheet.name], _values(sheet))


def _try_function(book: Any, probe: Probe) -> int:
    """As an array formula, which every release of Excel has."""
    sheet = book.sheets[probe.sheet]
    cells = range_of(sheet, probe.area)
    try:
        cells.formula_array = probe.formula
    except Exception:  # Outside English, Excel may want its own separators. A plain cell translates them.
        cells[0, 0].formula = probe.formula
        local = native.get(cells[0, 0], native.LOCAL_FORMULA)
        cells[0, 0].clear_contents()
        cells.formula_array = local
    return _compare(sheet, probe.cells)


def _try_freeze(book: Any, probes: list[Probe]) -> int:
    carry_out(book, plan_freeze(book), silent)
    return sum(_compare(book.sheets[probe.sheet], probe.cells) for probe in probes)


def _values(sheet: Sheet) -> Expected:
    cells = {at: c.value if isinstance(c, Formula) else c for at, (c, _) in sheet.cells.items()}
    for row, column in [at for at, value in cells.items() if value == _VARYING]:
        cells = {at: value for at, value in cells.items() if at[1] != column or at[0] <= row}
    if bulk := sheet.bulk:
        for column, values in enumerate(bulk.columns, 1):
            rows = enumerate(bulk_values(values, slice(0, bulk.rows)), bulk.top)
            cells |= {(row, column): value for row, value in rows}
    return cells


def _compare(sheet: Any, expected: Expected) -> int:
    corner = tuple(map(max, zip(*expected, strict=True)))
    rows = read_range(sheet.range((1, 1), corner)).with_blanks()
    for (row, column), value in expected.items():
        found, wanted = rows[row - 1][column - 1], None if value == "" else value
        if isinstance(found, float) and isinstance(wanted, int | float):
            is_same = math.isclose(found, wanted, rel_tol=1e-9, abs_tol=1e-12)
        else:
            is_same = found == wanted
        if not is_same:
            shown = getattr(found, "text", found)
            raise InputError(
                f"it is {shown!r}, and in batch mode {wanted!r}.", Place(sheet.name, row, column)
            )
    return len(expected)


def _outcome_sheet(name: str, outcomes: list[StepOutcome], app: Any) -> Sheet:
    about = (
        f"xlscore {__version__}, xlwings {xlwings.__version__}, Python {platform.python_version()}, "
        f"Excel {app.version}, {platform.system()} {platform.release()}."
    )
    failed = [index for index, outcome in enumerate(outcomes) if outcome[1] == "FAILED"]
    passed = sum(outcome[1] == "passed" for outcome in outcomes)
    page = Page.titled(name, [34, 12, 70], "Self-test", about)
    page.say(
        f'{len(failed)} of {len(failed) + passed} steps failed. Run "xlscore addin doctor" in a terminal.'
        if failed
        else f"All {passed} steps passed.",
        HEADLINE,
    )
    page.gap()
    page.table([("Step", None), ("Result", None), ("Detail", None)], outcomes, stressed=failed)
    return page.sheet()
