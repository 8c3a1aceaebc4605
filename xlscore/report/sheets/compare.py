"""The Compare sheet."""

from collections.abc import Sequence

from xlscore.errors import Note
from xlscore.evaluate.comparison import AS_GIVEN, Comparison, Entry
from xlscore.report.layout.page import HEADLINE, PERCENT, RATIO, Page, money_format, plotted
from xlscore.report.layout.sheet import Area, Sheet


def compare_sheet(name: str, comparison: Comparison, notes: Sequence[Note] = ()) -> Sheet:
    about = (
        f"Every method on the same rows, held out by {comparison.how}. Savings are on the better baseline. "
        "A difference of at most two standard errors, taken loan by loan, is within noise. Guided learners "
        "are fed inputs that the Bayes rule has fitted first."
    )
    page = Page.titled(name, [21, 12, 10, 10, 9, 7, 7, 9, 9, 41], "Comparison of methods", about)
    amount = money_format(max(abs(entry.figures.mean_cost) for entry in comparison.entries))
    columns = [
        ("Method", None), ("Costs learned from", None), ("Cost per applicant", amount), ("Standard error", amount),
        ("Savings", PERCENT), ("Error rate", PERCENT), ("Gini", RATIO), ("Approval rate", PERCENT), ("Seconds", "0.00"),
        ("Verdict", None),
    ]  # fmt: skip

    def table(entries: list[Entry], stressed: Sequence[int] = ()) -> Area:
        rows = [
            (e.name, e.costs or None, e.figures.mean_cost, e.figures.standard_error, e.savings, e.figures.error_rate,
             e.gini, e.figures.approval_rate, e.seconds, e.verdict)
            for e in entries
        ]  # fmt: skip
        return page.table(columns, rows, stressed)

    page.gap()
    page.say(comparison.headline, HEADLINE)
    page.gap()
    area = table([entry for entry in comparison.as_shown if entry.costs in (AS_GIVEN, "")], [0])
    costs, over = plotted("Cost per applicant", area, 1, 3), page.room(14)
    page.chart("bar", ("Held-out cost by method", "Method", costs.name), over, costs)
    variants = [entry for entry in comparison.entries if entry.costs not in (AS_GIVEN, "")]
    if variants:
        about = "The same learners given only each class's mean cost, or no costs, and still charged the real ones."
        page.heading("What the costs are worth", about)
        table(variants)
    page.notes(notes)
    return page.sheet()
