"""The ribbon's buttons. The add-in's VBA starts Python and calls one of these."""

from xlscore.excel.example import open_example
from xlscore.excel.freeze import carry_out, plan_freeze
from xlscore.excel.selftest import run_self_test
from xlscore.excel.session import TITLE, button_press, run_and_draw

_MOST_NOTES = 5


def set_up() -> None:
    _press("set_up", tell=True)


def check() -> None:
    _press("check")


def fit() -> None:
    _press("fit")


def pocket() -> None:
    _press("pocket")


def perceptron() -> None:
    _press("perceptron")


def svm() -> None:
    _press("svm")


def bayes() -> None:
    _press("bayes")


def dipol() -> None:
    _press("dipol")


def compare() -> None:
    _press("compare")


def score() -> None:
    _press("score", tell=True)


def validate() -> None:
    _press("validate", tell=True)


def monitor() -> None:
    _press("monitor")


def export() -> None:
    _press("export")


def freeze() -> None:
    with button_press() as (book, progress):
        progress("Looking for formulas")
        plan = plan_freeze(book)
        if book.app.alert(plan.question, TITLE, buttons="ok_cancel") == "ok":
            carry_out(book, plan, progress)


def example() -> None:
    with button_press() as (book, _):
        open_example(book.app)


def self_test() -> None:
    with button_press() as (book, progress):
        run_self_test(book.app, progress)


def _press(name: str, tell: bool = False) -> None:
    """``tell`` is for results whose sheets do not hold their message and notes."""
    with button_press() as (book, progress):
        result = run_and_draw(name, book, progress)
        if tell:
            lines = [result.message, *map(str, result.notes[:_MOST_NOTES])]
            if len(result.notes) > _MOST_NOTES:
                lines.append(f"… and {len(result.notes) - _MOST_NOTES:,} more notes.")
            book.app.alert("\n\n".join(lines), TITLE, mode="info")
