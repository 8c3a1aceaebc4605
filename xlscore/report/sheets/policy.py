"""The Policy sheet: how the grades and the rules fare on held-out loans."""

from xlscore.evaluate.calibration import LARGE_MISS, SURE_OF_A_GRADE
from xlscore.evaluate.evaluation import Validation
from xlscore.evaluate.policy.grades import GradeFigures, RuleFigures, with_rules
from xlscore.model.decision import Policy
from xlscore.report.layout.page import ACCENT, COUNT, MID_GREY, PERCENT, RATIO, Page, money_format, plotted
from xlscore.report.layout.sheet import Sheet
from xlscore.report.sheets.summary import figures_table


def policy_sheet(name: str, policy: Policy, validation: Validation) -> Sheet:
    about = f"The card's grades and rules, held out by {validation.held_out.how}."
    page = Page.titled(name, [34 if validation.rules else 16, *[12] * 7, 14], "Policy", about)
    if validation.grades:
        _grades(page, validation.grades)
    if validation.rules:
        _rules(page, validation.rules)
        page.heading("All the rules together")
        figures_table(page, with_rules(policy, validation.held_out), stressed=())
    return page.sheet()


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
