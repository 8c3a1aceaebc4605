"""The Monitor sheet."""

from xlscore.evaluate.stability import SHIFTED, WATCH, Drift, Stability, psi_parts
from xlscore.report.layout.page import (
    ACCENT,
    COUNT,
    HEADLINE,
    MID_GREY,
    PERCENT,
    RATIO,
    Page,
    column_of,
    fitting_width,
)
from xlscore.report.layout.sheet import Area, Chart, Series, Sheet
from xlscore.report.sheets.summary import figures_table


def monitor_sheet(name: str, stability: Stability) -> Sheet:
    drifts = sorted(stability.characteristics, key=lambda drift: -drift.psi)
    about = (
        f'The {stability.rows:,} rows of "{stability.table_name}" against the training table. A population stability '
        f"index (PSI) under {WATCH} is stable, up to {SHIFTED} wants watching, and above that has shifted."
    )
    page = Page.titled(
        name, [fitting_width((drift.name for drift in drifts), 30, 44), *[14] * 5], "Monitoring", about
    )
    page.gap()
    page.say(stability.headline, HEADLINE)
    page.heading(
        "Score",
        "Decisions: " + ", ".join(f"{share:.1%} {name}" for name, share in stability.decisions.items()) + ".",
    )
    area = _bins(page, stability.score, "Score")
    series = [
        Series(title, column_of(area, 1), column_of(area, column), colour)
        for title, column, colour in (("Training", 4, MID_GREY), ("Now", 5, ACCENT))
    ]
    page.charts.append(
        Chart(
            "column",
            "Applicants by score",
            "Score",
            "Share of applicants",
            series,
            page.room(17),
            y_format="0%",
        )
    )
    if stability.realised:
        rows = next(iter(stability.realised.values())).rows
        page.heading("Realised cost", f"On the {rows:,} rows whose outcome is known.")
        figures_table(page, stability.realised)
    page.heading("Characteristics")
    page.table(
        [("Characteristic", None), ("PSI", RATIO), ("Verdict", None)],
        [(d.name, d.psi, d.verdict) for d in drifts],
    )
    for drift in drifts:
        if drift.psi >= WATCH:
            page.heading(f"{drift.name} by bin")
            _bins(page, drift, "Bin")
    page.notes(stability.notes)
    return page.sheet()


def _bins(page: Page, drift: Drift, header: str) -> Area:
    columns = [
        (header, None),
        ("Training", COUNT),
        ("Now", COUNT),
        ("Training share", PERCENT),
        ("Share now", PERCENT),
        ("Part of the PSI", RATIO),
    ]
    before, now = max(sum(drift.expected), 1), max(sum(drift.actual), 1)
    parts = psi_parts(drift.expected, drift.actual).tolist()
    rows = zip(drift.labels, drift.expected, drift.actual, parts, strict=True)
    return page.table(
        columns, [(label, e, a, e / before, a / now, part) for label, e, a, part in rows if e or a]
    )
