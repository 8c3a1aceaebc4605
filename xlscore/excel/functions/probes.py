"""The Self-test's formulas: calls of each worksheet function, with what batch mode says they must give."""

from dataclasses import dataclass, replace
from typing import Any

from xlscore.evaluate.bounds import vc_bound
from xlscore.evaluate.figures import figures
from xlscore.host.applicants import output_columns
from xlscore.host.ranges import bulk_values
from xlscore.host.signatures import OUTPUTS
from xlscore.report.card.grid import TYPE, card_grid
from xlscore.report.layout.page import Page
from xlscore.report.layout.sheet import Area, Sheet
from xlscore.table.book import Book, own_sheets
from xlscore.training.scale.cutoff import best_cutoff
from xlscore.workflow.fit import fit_model
from xlscore.workflow.inputs.loading import model_in, read_job, require_card

_APPLICANTS = 20
_TOP = 4
_CARD = "xlscore_card"


@dataclass(frozen=True)
class Probe:
    name: str
    formula: str
    sheet: str
    left: int
    rows: list[list[Any]]

    @property
    def area(self) -> Area:
        return Area(_TOP, self.left, _TOP + len(self.rows) - 1, self.left + len(self.rows[0]) - 1)

    @property
    def cells(self) -> dict[tuple[int, int], Any]:
        return {
            (row, column): value
            for row, values in enumerate(self.rows, _TOP)
            for column, value in enumerate(values, self.left)
        }


def probes_for(book: Book, name: str) -> tuple[Sheet, list[Probe]]:
    """For a workbook that has been fitted: a sheet with each loan's score, outcome and cost, and the probes."""
    card, reading = require_card(model_in(book), "tested"), read_job(book, {}).reading
    table, sample = reading.table, reading.sample
    scores, scored = card.score(sample.table), card.apply(table)
    about = "The worksheet functions are tried here, side by side, and then frozen."
    page = Page.titled(name, [12, 12, 12], "Functions", about)
    rows = zip(scores.tolist(), (1.0 - sample.is_good).tolist(), sample.cost.tolist(), strict=True)
    inputs = page.table([("Score", "0"), ("Is bad", "0"), ("Cost", "0.00")], rows)
    score, is_bad, cost = (replace(inputs, left=column, right=column) for column in (1, 2, 3))

    whole = Area(
        table.header_row, table.columns[0].position, int(table.row_numbers[-1]), table.columns[-1].position
    )
    some = replace(whole, bottom=whole.top + _APPLICANTS).on(table.name)
    header, first = (replace(whole, top=row, bottom=row).on(table.name) for row in (whole.top, whole.top + 1))
    fit = f"COSTSCORE_FIT({whole.on(table.name)},,{_extent(book, own_sheets(book)['setup'])})"

    def results(output: str) -> list[list[Any]]:
        columns = (bulk_values(c, slice(0, _APPLICANTS)) for c in output_columns(scored, output).values())
        return list(map(list, zip(*columns, strict=True)))

    outputs = [name for name in OUTPUTS if name != "grade" or card.policy.grades]
    # The function knows nothing of the workbook's card, which has been held and recalibrated since its first fit.
    fresh = require_card(fit_model(book, {"base": "none"})[0], "tested")
    grid, fresh_scores = card_grid(fresh), fresh.score(table)[:_APPLICANTS].tolist()
    calls: dict[str, tuple[str, list[list[Any]]]] = {
        **{f"COSTSCORE, {out}": (f'COSTSCORE({some},{_CARD},"{out}")', results(out)) for out in outputs},
        "COSTSCORE, one row": (f"COSTSCORE({first},{_CARD},,{header})", results("score")[:1]),
        "COSTSCORE_FIT": (fit, [row for row in grid if row[grid[0].index(TYPE)] != "record"]),
        "COSTSCORE of COSTSCORE_FIT": (f"COSTSCORE({some},{fit})", [[own] for own in fresh_scores]),
        "COSTSCORE_CUTOFF": (
            f"COSTSCORE_CUTOFF({score},{is_bad},{cost})",
            [[best_cutoff(scores, sample.is_good, sample.cost)]],
        ),
        "COSTSCORE_RISK": (
            f"COSTSCORE_RISK({score},{is_bad},xlscore_cutoff,{cost})",
            [[figures(sample, card.classify(sample.table)).mean_cost]],
        ),
        "COSTSCORE_VCBOUND": ("COSTSCORE_VCBOUND(1000,15,0.1)", [[vc_bound(1000, 15, 0.1)]]),
    }
    probes, left = [], inputs.right + 2
    for label, (formula, values) in calls.items():
        probes.append(Probe(label, f"={formula}", name, left, values))
        left += len(values[0]) + 1
    return page.sheet(), probes


def _extent(book: Book, sheet: str) -> str:
    cells = book.cells(sheet)
    return Area(1, 1, len(cells), max(map(len, cells))).on(sheet)
