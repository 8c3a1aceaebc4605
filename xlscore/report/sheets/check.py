"""The Check sheet."""

from xlscore.evaluate.findings import Findings
from xlscore.report.layout.page import COUNT, HEADLINE, Page, fitting_width
from xlscore.report.layout.sheet import Sheet


def check_sheet(name: str, findings: Findings) -> Sheet:
    widths = [9, fitting_width((column.name for column in findings.columns), 18, 40), 30, 10, 56]
    page = Page.titled(name, widths, "Check", "How each column was understood, and what looks wrong.")
    page.gap()
    page.say(findings.headline, HEADLINE)
    page.notes(findings.notes, most=1_000)
    page.heading("Columns")
    page.table(
        [("Cell", None), ("Column", None), ("Read as", None), ("Blank", COUNT), ("Values", None)],
        [(c.cell, c.name, c.use, c.blank, c.values) for c in findings.columns],
    )
    return page.sheet()
