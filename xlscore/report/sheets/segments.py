"""The parts of the Validation and Monitor sheets that show each segment."""

from collections.abc import Mapping

from xlscore.evaluate.monitoring.performance import Performance
from xlscore.evaluate.segments import BySegment
from xlscore.report.layout.page import COUNT, PERCENT, RATIO, Page, money_format


def validation_by_segment(page: Page, found: BySegment) -> None:
    rows, split = found.segments, found.split
    about = "In each segment the mean PD should agree with the bad rate."
    if any(row.is_thin for row in rows):
        about += " A thin segment has the points that were learned from all segments together."
    page.heading(f"Segments by {found.column}", about)
    names = [row.name + (" (thin)" if row.is_thin else "") for row in rows]
    amount = money_format(max(abs(row.mean_cost) for row in rows))
    page.listing(
        ("Segment", None, names),
        ("Loans", COUNT, [row.loans for row in rows]),
        ("Mean PD", PERCENT, [row.mean_pd for row in rows]),
        ("Bad rate", PERCENT, [row.bad_rate for row in rows]),
        ("Approval rate", PERCENT, [row.approval_rate for row in rows]),
        ("Cost per applicant", amount, [row.mean_cost for row in rows]),
        ("Gini", RATIO, [row.gini for row in rows]),
    )
    if split is None:
        return
    page.heading("Against one card for all", found.verdict[0].upper() + found.verdict[1:])
    page.listing(
        ("Segment", None, names),
        ("Cost, split", amount, [row.mean_cost for row in rows]),
        ("Cost, one card", amount, [row.one_card_cost for row in rows]),
        ("Gini, split", RATIO, [row.gini for row in rows]),
        ("Gini, one card", RATIO, [row.one_card_gini for row in rows]),
    )
    page.gap()
    saving, gini = split.saving, split.gini_gain
    page.fact("Saved per applicant", saving.value, amount, f"From {saving.low:,.3g} to {saving.high:,.3g}.")
    page.fact("Gini gained", gini.value, RATIO, f"From {gini.low:.3f} to {gini.high:.3f}.")


def performance_by_segment(page: Page, segments: Mapping[str, Performance]) -> None:
    page.heading(
        "Performance by segment", "Each segment is judged on its own, and counts towards the verdict."
    )
    found = segments.values()
    page.listing(
        ("Segment", None, list(segments)),
        ("Rows with an outcome", COUNT, [each.total.rows for each in found]),
        ("Gini expected", RATIO, [each.expected_gini for each in found]),
        ("Gini", RATIO, [each.gini for each in found]),
        ("Mean PD", PERCENT, [each.total.mean_pd for each in found]),
        ("Bad rate", PERCENT, [each.total.bad_rate for each in found]),
        ("Actual ÷ expected", "0.00", [each.total.ratio for each in found]),
    )
