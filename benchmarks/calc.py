"""Times ``=COSTSCORE()`` in LibreOffice Calc beside ``card.score``: ``python -m benchmarks.calc``.

It installs the extension in a profile of its own. Run it on a quiet machine.
"""

import sys
import tempfile
from pathlib import Path

import xlscore
from benchmarks.speed import side_by_side, synthetic
from tests.support.calc import running_calc
from xlscore.report.card.grid import card_grid

APPLICANTS = 10_000


def main() -> None:
    loans = synthetic(APPLICANTS)
    card = xlscore.fit(loans, cost="cost")
    applicants = loans.drop(columns=["cost", "outcome"])
    rows = [list(applicants), *applicants.to_numpy().tolist()]
    grid = [["" if cell is None else cell for cell in row] for row in card_grid(card)]
    with tempfile.TemporaryDirectory() as folder, running_calc(Path(folder)) as calc:
        document = calc.desktop.loadComponentFromURL("private:factory/scalc", "_blank", 0, ())
        sheet = document.Sheets[0]
        table = sheet.getCellRangeByPosition(0, 0, len(rows[0]) - 1, APPLICANTS)
        points = sheet.getCellRangeByPosition(30, 0, 29 + len(grid[0]), len(grid) - 1)
        table.DataArray, points.DataArray = rows, grid
        scores = sheet.getCellRangeByPosition(25, 1, 25, APPLICANTS)
        scores.ArrayFormula = f"=COSTSCORE({table.AbsoluteName};{points.AbsoluteName})"
        in_calc, in_python = side_by_side(document.calculateAll, lambda: card.score(applicants))
        assert [row[0] for row in scores.DataArray] == card.score(applicants).tolist()
    limit = 3 * in_python + 1
    print(
        f"{APPLICANTS:,} applicants by {len(rows[0])} columns: Calc {in_calc:.2f} s, card.score {in_python:.3f} s"
    )
    print(f"The limit, three times card.score and a second, is {limit:.2f} s")
    sys.exit(bool(in_calc > limit))


if __name__ == "__main__":
    main()
