"""A button defines CARDSCORE in the open workbook as the command line does in a file."""

from dataclasses import replace

import pytest

from tests.support.deployment import make_card, number
from xlscore.excel.live.drawing import draw
from xlscore.report.card.function import card_function
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.layout.functions import HELPER
from xlscore.report.layout.sheet import Area, Report


def report_of(card):
    on = scorecard_sheet("Scorecard", card)
    sheet = replace(on.sheet, functions=card_function(on))
    return Report([sheet], {"xlscore_card": ("Scorecard", Area(1, 1, 2, 2))})


@pytest.mark.parametrize("has_own", [False, True])
def test_it_is_defined_and_renewed_and_a_name_of_the_users_stays(has_own, open_live, loans_file):
    book = open_live(loans_file)
    if has_own:
        book.names.add("CardScore", "=Loans!$A$2")
    for column in "Income", "Debts":
        report = report_of(make_card(number(column, [4])))
        draw(book, report)
    names = {item.name: item.refers_to for item in book.names}
    assert HELPER + "main" in names["xlscore_cardscore" if has_own else "CARDSCORE"]
    assert names.get("CardScore") == ("=Loans!$A$2" if has_own else None)
    assert {name for name in names if name.startswith(HELPER)} == set(report.sheets[0].functions) - {
        "CARDSCORE"
    }
    assert '"Debts"' in names[HELPER + "stage_1"]
