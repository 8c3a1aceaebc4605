"""A table's ledger on a sheet."""

from xlscore.report.layout.page import COUNT, Page
from xlscore.sample.ledger import Ledger


def ledger_table(page: Page, ledger: Ledger, heading: str = "Rows") -> None:
    page.heading(heading)
    first, *_, last = ledger
    page.fact(*first, COUNT)
    for entry in ledger.set_aside:
        purpose = ledger.counts_for(entry)
        page.fact(
            f"For {purpose} only" if purpose else "Set aside",
            entry.rows,
            COUNT,
            entry.heading,
            is_stressed=False,
        )
    page.fact(*last, COUNT)
    for lifted in ledger.not_applied:
        message = lifted.note.message
        page.fact(f"Not applied: {lifted.option}", message[0].upper() + message[1:])
