"""Every sheet of the workbook: its title, its reader and its place among the tabs. The Contents sheet lists them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from xlscore.report.layout.page import ACCENT, ALERT, MID_GREY, RULE, TEXT, Page, cell_style
from xlscore.report.layout.sheet import Formula, Sheet, quoted


@dataclass(frozen=True)
class Stage:
    heading: str
    colour: str


COMMITTEE = Stage("For the committee", ACCENT)
ANALYST = Stage("For the analyst", "B7791F")
VALIDATOR = Stage("For the validator", "3B7D4F")
IN_USE = Stage("The card in use", "6B4E9B")
WORKING = Stage("Working sheets", MID_GREY)
"""These are hidden."""


@dataclass(frozen=True)
class Tab:
    title: str
    stage: Stage
    answers: str
    is_of_model: bool = True
    """Whether it describes one model, and is emptied when another takes its place."""


TABS = {
    "contents": Tab("Contents", COMMITTEE, "", is_of_model=False),
    "summary": Tab("Summary", COMMITTEE, "What the card approves and earns, and what is wrong with it"),
    "scorecard": Tab("Scorecard", COMMITTEE, "The points, the cut-off and the rules"),
    "regions": Tab("Regions", COMMITTEE, "The regions by which DIPOL decides"),
    "setup": Tab("Setup", ANALYST, "The options that the next run reads", is_of_model=False),
    "check": Tab("Check", ANALYST, "How each column is understood", is_of_model=False),
    "vintage": Tab("Vintage", ANALYST, "What a bad loan is, and how long one takes to show", is_of_model=False),
    "screen": Tab("Screen", ANALYST, "How much each column tells, and why it is used or not", is_of_model=False),
    "characteristics": Tab("Characteristics", ANALYST, "The bins and their bad rates. Reclass them here"),
    "cutoff": Tab("Cut-off", ANALYST, "What a stricter or a laxer cut-off would do"),
    "policy": Tab("Policy", ANALYST, "From applicants to accepts, by rule and by grade"),
    "validation": Tab("Validation", VALIDATOR, "How well it ranks held-out loans, and whether its PDs hold"),
    "incumbent": Tab("Incumbent", VALIDATOR, "Whom it swaps in and out against today's score"),
    "statistics": Tab("Statistics", VALIDATOR, "The tests of each characteristic, and the card without it"),
    "fairness": Tab("Fairness", VALIDATOR, "Approval by protected group, and what carries a gap"),
    "rejects": Tab("Reject inference", VALIDATOR, "The card with and without the refused applicants"),
    "compare": Tab("Compare", VALIDATOR, "Whether another method would do better", is_of_model=False),
    "calculator": Tab("Calculator", IN_USE, "One applicant's score, decision and reasons"),
    "scores": Tab("Scores", IN_USE, "The score, decision and reasons of every row"),
    "export": Tab("Export", IN_USE, "The card as SQL or PMML"),
    "monitor": Tab("Monitor", IN_USE, "Whether the applicants or their defaults have changed"),
    "later_validation": Tab("Later validation", IN_USE, "How the card did on later loans"),
    "later_cutoff": Tab("Later cut-off", IN_USE, "Other cut-offs, on later loans"),
    "later_policy": Tab("Later policy", IN_USE, "The rules and grades, on later loans"),
    "later_incumbent": Tab("Later incumbent", IN_USE, "Against today's score, on later loans"),
    "later_fairness": Tab("Later fairness", IN_USE, "Approval by protected group, on later loans"),
    "recalibration": Tab("Recalibration", IN_USE, "The PDs and the cut-off, before and after they were renewed"),
    "diff": Tab("Diff", IN_USE, "What changed from the old card to the new, and what that gains"),
    "previous": Tab("Previous card", WORKING, "The card that this one replaced", is_of_model=False),
}  # fmt: skip
"""By role, in the order of the tabs."""

WITH_VERDICT = ("monitor", "later_validation", "recalibration", "diff")
"""The sheets that are written after the Summary. Contents repeats their verdicts, which stand in `VERDICT_CELL`."""
VERDICT_CELL = (4, 1)


def contents_sheet(name: str, sheets: Mapping[str, str], verdicts: Mapping[str, str]) -> Sheet:
    """``sheets`` has the name of each role's sheet, and ``verdicts`` what some of them found."""
    about = (
        "Click a name to go to its sheet, whose tab has the same colour. Only yellow cells are for typing in."
    )
    page = Page.titled(name, [22, 82], "Contents", about)
    if verdicts:
        page.heading("Since the fit")
        for role, verdict in verdicts.items():
            _entry(page, sheets[role], TABS[role].stage, verdict)
            if verdict.startswith(("Red:", "Amber:")):
                page.put(
                    page.row - 1, 2, verdict, replace(page.cells[page.row - 1, 2][1], colour=ALERT, bold=True)
                )
    listed = [role for role in TABS if role in sheets and role != "contents"]
    for stage, roles in groupby(listed, lambda role: TABS[role].stage):
        page.heading(
            stage.heading, "To see one, right-click a tab and unhide it." if stage == WORKING else ""
        )
        for role in roles:
            _entry(page, sheets[role], stage, f"{TABS[role].answers}.")
    return page.sheet()


def _entry(page: Page, sheet: str, stage: Stage, text: str) -> None:
    target, label = (words.replace('"', '""') for words in (f"#{quoted(sheet)}!A1", sheet))
    link = sheet if stage == WORKING else Formula(f'=HYPERLINK("{target}","{label}")', sheet)
    page.heights[page.row] = 17
    page.line([None, None], [None, text])
    page.put(
        page.row - 1,
        1,
        link,
        cell_style(None, replace(TEXT, bold=True, colour=stage.colour, line_above=RULE)),
    )
