"""The buttons: one for each use case, and one for each learner. They work on any `Book`, a file's too."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from xlscore.errors import NoTableError
from xlscore.progress import Progress
from xlscore.settings.setup_sheet import setup_in
from xlscore.table.book import Book, find_sheet, own_sheets
from xlscore.workflow.cases import CASES, Result, UseCase
from xlscore.workflow.inputs.loading import Arguments

_GUIDED = (
    "On a table of 0/1 attributes it is the published one. On others it is guided by a Bayes card, "
    "unless Setup says that its inputs are plain."
)
_LEARNERS = {
    "pocket": ("Pocket", f"Learn a points card with the pocket algorithm. {_GUIDED}"),
    "perceptron": ("Cost perceptron", f"Learn a points card with the cost-weighted perceptron. {_GUIDED}"),
    "svm": ("SVM", f"Learn a points card with a linear support vector machine. {_GUIDED}"),
    "bayes": ("Bayes", "Learn a points card by the Bayes rule, from each loan's risk, gain and loss."),
    "dipol": ("DIPOL", "Learn a piecewise linear classifier. It has regions, not points."),
}


@dataclass(frozen=True)
class Button:
    name: str
    label: str
    tip: str
    case: UseCase
    arguments: Arguments = field(default_factory=dict)


def _buttons_of(case: UseCase) -> list[Button]:
    learners = _LEARNERS.items() if case.name == "fit" else ()
    return [
        Button(case.name, case.label, case.help, case),
        *(Button(method, label, tip, case, {"method": method}) for method, (label, tip) in learners),
    ]


BUTTONS = {button.name: button for case in CASES.values() for button in _buttons_of(case)}
GROUPS = {step: tuple(buttons) for step, buttons in groupby(BUTTONS.values(), lambda item: item.case.step)}


def act(name: str, book: Book, sheet: str, progress: Progress) -> Result:
    """Use the table on ``sheet``. Where that holds none of the user's, choose one as the command line does."""
    button = BUTTONS[name]
    setup, settings = setup_in(book)
    linked = [
        find_sheet(book, str(name)) for name in (settings.get("history"), *settings.get("join", ())) if name
    ]
    if sheet not in (*own_sheets(book).values(), setup, *linked):
        with suppress(NoTableError):
            return button.case.run(book, {**button.arguments, "sheet": sheet}, progress)
    return button.case.run(book, button.arguments, progress)
