"""The ribbon's buttons. The add-in's VBA starts Python and calls one of these, such as ``fit()``."""

from functools import partial

from xlscore.excel.addin.ribbon import function_name
from xlscore.excel.buttons.selftest import run_self_test
from xlscore.excel.buttons.session import button_press, open_example
from xlscore.excel.functions.freeze import carry_out, plan_freeze
from xlscore.host.buttons import BUTTONS
from xlscore.host.pressing import press
from xlscore.workflow.example import example_path


def freeze() -> None:
    with button_press() as host:
        host.progress("Looking for formulas")
        plan = plan_freeze(host.workbook)
        if host.confirm(plan.question):
            carry_out(host.workbook, plan, host.progress)


def example() -> None:
    with button_press() as host:
        open_example(host.workbook.app, example_path("loan_book"))


def self_test() -> None:
    with button_press() as host:
        run_self_test(host.workbook.app, host.progress)


def _press(name: str) -> None:
    with button_press() as host:
        press(name, host)


globals().update({function_name(name): partial(_press, name) for name in BUTTONS})
