"""The Policy sheet: from applicants to accepts, and how the grades and the rules fare on held-out loans."""

from dataclasses import replace

import numpy as np

from xlscore.evaluate.calibration import LARGE_MISS, SURE_OF_A_GRADE
from xlscore.evaluate.evaluation import Validation
from xlscore.evaluate.holdout import HeldOut
from xlscore.evaluate.policy.grades import GradeFigures, RuleFigures
from xlscore.evaluate.policy.incumbent import Lending
from xlscore.evaluate.policy.waterfall import Step, decided_as, waterfall
from xlscore.model.decision import Policy
from xlscore.model.scorecard import Scorecard
from xlscore.report.layout.page import ACCENT, COUNT, MID_GREY, PERCENT, RATIO, Page, money_format, plotted
from xlscore.report.layout.sheet import Sheet
from xlscore.sample.rows import Rows

_DECISIONS = {"accept": "Accepted", "refer": "Referred", "reject": "Rejected"}


def policy_sheet(name: str, policy: Policy, validation: Validation) -> Sheet:
    held_out = validation.held_out
    assert isinstance(validation.model, Scorecard)
    about = f"The rules, the score and the grades together, held out by {held_out.how}."
    page = Page.titled(name, [34, *[11] * 7, 12], name, about)
    steps = waterfall(validation.model, held_out)
    _waterfall(page, held_out.sample, steps)
    if validation.rules:
        _rules(page, validation.rules)
    if validation.grades:
        _grade_by_decision(page, policy, held_out, steps)
        _grades(page, validation.grades)
    return page.sheet()


def _waterfall(page: Page, rows: Rows, steps: list[Step]) -> None:
    about = (
        "Each applicant leaves at the first step that applies. Profit is what a step's loans would add per applicant "
        "if they were made. The other sheets count the reject rules too, and count the referred as "
        "approved if their score is above the cut-off."
    )
    page.heading("From applicants to accepts", about)
    parts = [
        Lending.of(rows, np.ones(len(rows))),
        *(Lending.of(rows, step.rows.astype(float)) for step in steps),
    ]
    left = (1 - np.cumsum([0, *(part.share for part in parts[1:-1])])).clip(0).tolist()
    area = page.listing(
        ("Step", None, ["Applicants", *(step.name for step in steps)]),
        ("Loans", COUNT, [part.loans for part in parts]),
        ("Share", PERCENT, [part.share for part in parts]),
        ("Still in", PERCENT, [*left, left[-1]]),
        ("Bad rate", PERCENT, [part.bad_rate for part in parts]),
        ("Profit", money_format(max(abs(part.profit) for part in parts)), [part.profit for part in parts]),
        stressed=[0, len(steps)],
    )
    titles = "Where the applicants end", "Step", "Share of the applicants"
    shares = plotted("Share", replace(area, top=area.top + 1), 1, 3)
    page.chart("bar", titles, page.room(6 + len(parts)), shares, y_format="0%")


def _grade_by_decision(page: Page, policy: Policy, held_out: HeldOut, steps: list[Step]) -> None:
    assert held_out.pd is not None
    about = "A grade goes by the PD alone. The decision goes by the rules and the deal too, so a grade can be split."
    page.heading("Grade against decision", about)
    rows, codes = held_out.sample, policy.grade_codes(held_out.pd)
    grades = [*(codes == code for code in range(len(policy.grades))), codes >= 0]
    decided = {header: decided_as(steps, decision) for decision, header in _DECISIONS.items()}
    page.listing(
        ("Grade", None, [*(grade.name for grade in policy.grades), "All"]),
        *(
            (header, COUNT, [rows.total(grade & those) for grade in grades])
            for header, those in decided.items()
        ),
        (
            "Share accepted",
            PERCENT,
            [rows.mean(decided["Accepted"], x) if rows.total(x) else None for x in grades],
        ),
        stressed=[len(policy.grades)],
    )


def _grades(page: Page, grades: tuple[GradeFigures, ...]) -> None:
    about = (
        f"A grade fails only if its odds of default are out by a factor of {LARGE_MISS}, and by more than "
        f"{SURE_OF_A_GRADE} standard errors, which allow for the PD being an estimate too. The p-value is the "
        "chance of so many bad loans, or more, if the mean PD were exact (binomial test)."
    )
    page.heading("Grades", about)
    area = page.listing(
        ("Grade", None, [grade.name for grade in grades]),
        ("Highest PD", "0.00%", [grade.highest_pd for grade in grades]),
        ("Loans", COUNT, [grade.loans for grade in grades]),
        ("Share", PERCENT, [grade.share for grade in grades]),
        ("Mean PD", "0.00%", [grade.mean_pd for grade in grades]),
        ("Bad rate", "0.00%", [grade.bad_rate for grade in grades]),
        ("p-value", RATIO, [grade.p_value for grade in grades]),
        ("Gap in std. errors", "+0.0;-0.0;0.0", [grade.sigmas for grade in grades]),
        ("Test", None, [grade.verdict for grade in grades]),
    )
    series = plotted("Mean PD", area, 1, 5, MID_GREY), plotted("Bad rate", area, 1, 6, ACCENT)
    page.chart(
        "column",
        ("PD and bad rate by grade", "Grade", "Share that is bad"),
        page.room(15),
        *series,
        y_format="0%",
    )


def _rules(page: Page, rules: tuple[RuleFigures, ...]) -> None:
    about = (
        "Each rule on its own. It changes only the decisions on those whom the score accepts, and its cost is that "
        "of rejecting them: a negative cost is money saved."
    )
    page.heading("Rules", about)
    page.listing(
        ("Rule", None, [f"{r.action.capitalize()} if {r.condition}: {r.reason}".rstrip(": ") for r in rules]),
        ("Caught", COUNT, [rule.caught for rule in rules]),
        ("Share", PERCENT, [rule.share for rule in rules]),
        ("Their bad rate", PERCENT, [rule.bad_rate for rule in rules]),
        ("Accepted by the score", COUNT, [rule.overruled for rule in rules]),
        ("Bad rate of those", PERCENT, [rule.overruled_bad_rate for rule in rules]),
        (
            "Cost per applicant",
            money_format(max(abs(rule.cost) for rule in rules)),
            [rule.cost for rule in rules],
        ),
    )
