"""The Monitor sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xlscore.evaluate.monitoring.early import Early
from xlscore.evaluate.monitoring.performance import Performance
from xlscore.evaluate.monitoring.review import Review
from xlscore.evaluate.monitoring.verdict import AMBER, GREEN, INVESTIGATE, RECALIBRATE, RED, REFIT
from xlscore.evaluate.stability import SHIFTED, WATCH, Drift, psi_parts, shares
from xlscore.report.layout.page import (
    ACCENT,
    COUNT,
    HEADLINE,
    MID_GREY,
    PERCENT,
    RATIO,
    RULE,
    TEXT,
    Content,
    Page,
    cell_style,
    fitting_width,
    plotted,
)
from xlscore.report.layout.sheet import Area, Sheet
from xlscore.report.sheets.ledger import ledger_table
from xlscore.report.sheets.segments import performance_by_segment
from xlscore.report.sheets.summary import figures_table
from xlscore.sample.ledger import Ledger

_COLOURS = {GREEN: ("1E5E2E", "E1F1E4"), AMBER: ("7A4B00", "FFF0CC"), RED: ("9C1C1C", "FBE0DE")}
_LIGHTS = {verdict: verdict for verdict in _COLOURS} | {"watch": AMBER, "shifted": RED}
_SIGNED, _TIMES = "+0.0;-0.0;0.0", "0.00"
_REMEDIES = {RECALIBRATE: "Recalibrate", REFIT: "Refit", INVESTIGATE: "Look at the data"}
_FIGURES = 7
_CHART_ROWS = 15


def monitor_sheet(name: str, review: Review, ledger: Ledger, early: Early | None = None) -> Sheet:
    drifts = sorted(review.characteristics, key=lambda drift: -drift.psi)
    against = f", against {review.against}" if review.against else ""
    about = (
        f'The {review.rows:,} rows of "{review.table_name}"{against}. '
        "A change counts only if it is large enough to matter, and too large to be chance."
    )
    width = fitting_width((drift.name for drift in drifts), 31, 44)
    page = Page.titled(name, [width, *[11.5] * _FIGURES], "Monitoring", about)
    page.gap()
    _verdict(page, review)
    if review.performance:
        _performance(page, review.performance)
    if early:
        _young(page, early)
    if review.segments:
        performance_by_segment(page, review.segments)
    if review.periods:
        _periods(page, review.periods)
    if any(period.performance for period in review.periods):
        _performance_by_period(page, review.periods)
    _score(page, review)
    if review.realised:
        page.heading("Realised cost", f"On the {review.realised['Card'].rows:,} rows whose outcome is known.")
        figures_table(page, review.realised)
    if drifts:
        _characteristics(page, drifts, review.periods)
    ledger_table(page, ledger)
    page.notes([note for note in review.notes if note.level == "warning" or note not in ledger.notes])
    return page.sheet()


def _verdict(page: Page, review: Review) -> None:
    colour, fill = _COLOURS[review.verdict]
    if not review.causes:
        page.say(review.headline, replace(HEADLINE, colour=colour, fill=fill))
        return
    verdict = f"{review.verdict.capitalize()}: {review.causes[0]}."
    page.say(verdict, replace(HEADLINE, colour=colour, fill=fill))
    page.fact("What to do", review.advice)
    if len(review.causes) == 1:
        return
    page.heading("Further causes")
    page.header([(title, None) for title in ("Remedy", "Level", "Since", "Cause", *[""] * (page.span - 4))])
    top = page.row
    for cause in review.causes[1:]:
        page.line([None] * 3, [_REMEDIES[review.remedy_for(cause)], cause.level, cause.since])
        page.row -= 1
        text = f"{cause.text[0].upper()}{cause.text[1:]}."
        page.say(text, cell_style(None, replace(TEXT, line_above=RULE)), left=4)
    _light(page, Area(top, 1, page.row - 1, 2), 2)


def _young(page: Page, early: Early) -> None:
    page.heading(
        "Young loans",
        f"They have not had the horizon's {early.horizon} months. Each is expected to be bad with its PD, times the "
        "share of the development's bad loans that were bad at its age.",
    )
    page.fact("Loans", early.loans, COUNT)
    page.fact("Bad so far", early.actual, COUNT)
    page.fact("Expected by now", early.expected, COUNT)


def _performance(page: Page, found: Performance) -> None:
    page.heading("Performance", f"On the {found.total.rows:,} rows whose outcome is known.")
    if found.gini is not None:
        page.fact(
            "Gini", found.gini, RATIO, "How well the risk score ranks these loans: 0 is chance, 1 is perfect."
        )
    if found.expected_gini is not None:
        page.fact(
            "Gini expected", found.expected_gini, RATIO, "What it would be on them if every PD were right."
        )
    page.gap()
    rows = [*(band for band in found.bands if band.accounts), found.total]
    area = page.listing(
        ("Risk, from the safest", None, (row.name for row in rows)),
        ("Accounts", COUNT, (row.accounts for row in rows)),
        ("Defaults expected", "#,##0.0", (row.expected for row in rows)),
        ("Defaults", COUNT, (row.actual for row in rows)),
        ("Mean PD", PERCENT, (row.mean_pd for row in rows)),
        ("Bad rate", PERCENT, (row.bad_rate for row in rows)),
        ("Actual ÷ expected", _TIMES, (row.ratio for row in rows)),
        ("Gap in std. errors", _SIGNED, (row.expected and row.sigmas for row in rows)),
        stressed=[len(rows) - 1],
    )
    bands = replace(area, bottom=area.bottom - 1)
    _chart(page, bands, ("Expected and actual defaults", "Risk, from the safest", "Bad rate"), 5, 6, "0%")


def _periods(page: Page, periods: Sequence[Review]) -> None:
    page.heading("By period", "Each period is judged on its own. The latest counts towards the verdict.")
    area = page.table(
        [
            ("Period", None),
            ("Rows", COUNT),
            ("Mean score", "0.0"),
            ("Accepted", PERCENT),
            ("Score PSI", RATIO),
            ("Highest other PSI", RATIO),
            ("Verdict", None),
        ],
        [_drift_row(period) for period in periods],
    )
    _light(page, area, 7)
    _chart(
        page,
        area,
        ("Drift by period", "Period", "PSI"),
        5,
        6,
        "0.00",
        ("Score", "Highest of a characteristic"),
    )


def _drift_row(period: Review) -> list[Content]:
    score_psi = period.score.psi if period.score else None
    highest_psi = max((drift.psi for drift in period.characteristics), default=None)
    accepted = period.decisions["accept"]
    return [
        period.table_name,
        period.rows,
        period.mean_score,
        accepted,
        score_psi,
        highest_psi,
        period.verdict,
    ]


def _performance_by_period(page: Page, periods: Sequence[Review]) -> None:
    page.heading("Performance by period")
    area = page.table(
        [
            ("Period", None),
            ("Rows with an outcome", COUNT),
            ("Gini expected", RATIO),
            ("Gini", RATIO),
            ("Mean PD", PERCENT),
            ("Bad rate", PERCENT),
            ("Actual ÷ expected", _TIMES),
        ],
        [[period.table_name, *_performance_row(period.performance)] for period in periods],
    )
    _chart(page, area, ("Gini by period", "Period", "Gini"), 3, 4, "0.0")
    page.starts.append(page.row)
    _chart(page, area, ("Defaults by period", "Period", "Bad rate"), 5, 6, "0%")
    found = [period.performance for period in periods]
    some = next(filter(None, found))
    if some.total.expected is not None:
        page.heading("Actual ÷ expected defaults, by period and risk")
        ratios = {
            band.name: [each.bands[k].ratio if each else None for each in found]
            for k, band in enumerate(some.bands)
            if any(each and each.bands[k].accounts for each in found)
        }
        _grid(page, "Risk, from the safest", periods, ratios, _TIMES)


def _performance_row(found: Performance | None) -> list[Content]:
    if found is None:
        return [0, None, None, None, None, None]
    total = found.total
    return [total.rows, found.expected_gini, found.gini, total.mean_pd, total.bad_rate, total.ratio]


def _score(page: Page, review: Review) -> None:
    decisions = ", ".join(f"{share:.1%} {name}" for name, share in review.decisions.items())
    index = f" Its PSI is {review.score.psi:.3f}: {review.score.verdict}." if review.score else ""
    page.heading("Score", f"The mean score is {review.mean_score:,.1f}.{index} Decisions: {decisions}.")
    if review.score:
        titles = "Applicants by score", "Score", "Share of applicants"
        _chart(page, _bins(page, review.score, "Score"), titles, 3, 4, "0%", ("Before", "Now"))


def _characteristics(page: Page, drifts: Sequence[Drift], periods: Sequence[Review]) -> None:
    page.heading(
        "Characteristics",
        f"A population stability index (PSI) under {WATCH}, or what chance can give, is stable. Up to {SHIFTED} it "
        "wants watching, and above that it has shifted. The points moved add up to the change of the mean score; those "
        "of a segment's characteristics, to the change within that segment.",
    )
    area = page.listing(
        ("Characteristic", None, (drift.name for drift in drifts)),
        ("PSI", RATIO, (drift.psi for drift in drifts)),
        ("By chance", RATIO, (drift.chance for drift in drifts)),
        ("Points moved", _SIGNED, (_tenths(drift.points_moved) for drift in drifts)),
        ("Verdict", None, (drift.verdict for drift in drifts)),
    )
    _light(page, area, 5)
    periods = [period for period in periods if period.characteristics]
    by_period = [{drift.name: drift for drift in period.characteristics} for period in periods]
    if periods:
        page.heading("PSI by period")
        indices = {drift.name: [known[drift.name].psi for known in by_period] for drift in drifts}
        _grid(page, "Characteristic", periods, indices, RATIO)
        page.heading("Points moved by period")
        moves = {
            drift.name: [_tenths(known[drift.name].points_moved) for known in by_period] for drift in drifts
        }
        _grid(page, "Characteristic", periods, moves, _SIGNED)
    for drift in drifts:
        page.heading(f"{drift.name} by bin")
        _bins(page, drift, "Bin", (periods[-1].table_name, by_period[-1][drift.name]) if periods else None)


def _bins(page: Page, drift: Drift, header: str, latest: tuple[str, Drift] | None = None) -> Area:
    columns: list[tuple[str, str | None, Sequence[Content]]] = [
        (header, None, drift.labels),
        ("Accounts", COUNT, drift.actual),
        ("Share before", PERCENT, shares(drift.expected).tolist()),
        ("Share now", PERCENT, shares(drift.actual).tolist()),
        *([(f"Share in {latest[0]}", PERCENT, shares(latest[1].actual).tolist())] if latest else []),
        ("Part of PSI", RATIO, psi_parts(drift.expected, drift.actual).tolist()),
    ]
    if drift.points:
        columns += [
            ("Points", "General", drift.points),
            ("Points moved", _SIGNED, [*map(_tenths, drift.moves)]),
        ]
    rows = zip(*(column[2] for column in columns), strict=True)
    return page.table([column[:2] for column in columns], [row for row in rows if row[1] or row[2]])


def _grid(
    page: Page,
    header: str,
    periods: Sequence[Review],
    rows: Mapping[str, Sequence[float | None]],
    number_format: str,
) -> None:
    """A column for each period, in as many tables as the page's width needs."""
    for start in range(0, len(periods), _FIGURES):
        part = slice(start, start + _FIGURES)
        if start:
            page.starts.append(page.row)
            page.gap()
        body: list[list[Content]] = [[name, *values[part]] for name, values in rows.items()]
        page.table([(header, None), *((period.table_name, number_format) for period in periods[part])], body)


def _chart(
    page: Page,
    table: Area,
    titles: tuple[str, str, str],
    grey: int,
    blue: int,
    y_format: str,
    labels: tuple[str, str] = ("Expected", "Actual"),
) -> None:
    """Two columns of a table, side by side. One that is empty is left out."""
    series = [
        plotted(label, table, 1, column, colour)
        for label, column, colour in zip(labels, (grey, blue), (MID_GREY, ACCENT), strict=True)
        if any(page.cells[row, column][0] is not None for row in range(table.top, table.bottom + 1))
    ]
    if series:
        page.chart("column", titles, page.room(_CHART_ROWS), *series, y_format=y_format)


def _tenths(points: float) -> float:
    """So that no move shows as -0.0."""
    return float(points) if abs(points) >= 0.05 else 0.0


def _light(page: Page, table: Area, column: int) -> None:
    for row in range(table.top, table.bottom + 1):
        word, style = page.cells[row, column]
        if light := _LIGHTS.get(str(word).lower()):
            page.put(row, column, word, replace(style, bold=True, colour=_COLOURS[light][0]))
