"""CARDSCORE, as IronCalc works it out from the saved workbook."""

import re
from dataclasses import replace

import ironcalc
import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

import xlscore
from tests.support.deployment import as_cells, category, group, make_card, number
from tests.support.loans import card_cell, loans, save_workbook
from tests.support.office import recalculated
from tests.support.policies import with_real_dates
from tests.support.random_cards import random_case
from tests.support.segments import random_segmented_case
from tests.test_hosts_agree import large_case
from xlscore.batch.xlsx.cell_text import check_formula
from xlscore.errors import column_letters
from xlscore.model.bins import Blank, Values
from xlscore.report.card.function import card_function
from xlscore.report.card.scorecard_sheet import scorecard_sheet
from xlscore.report.layout.functions import as_stored


def scored_workbook(card, columns, folder):
    source, path = save_workbook(folder / "in.xlsx", Loans=columns), folder / "out.xlsx"
    xlscore.score_file(card, source, path)
    return path


class Calculated:
    def __init__(self, path, columns):
        self.model = ironcalc.load_from_xlsx(str(path), "en", "UTC")
        self.sheets = [sheet["name"] for sheet in self.model.get_worksheets_properties()]
        for name in "Scores", "Calculator":  # They take long, and the function does not read them.
            if name in self.sheets:
                self.model.delete_sheet(self.sheets.index(name))
                self.sheets.remove(name)
        self.model.add_sheet("Calls")
        self.rows, last = len(next(iter(columns.values()))), column_letters(len(columns))
        self.arguments = f"Loans!A2:{last}{self.rows + 1},Loans!A1:{last}1"

    def spill(self, formula, rows, width=1):
        calls = len(self.sheets)
        self.model.set_user_input(calls, 1, 1, formula)
        self.model.evaluate()
        return [[self.model.get_cell_value(calls, 1 + i, 1 + j) for i in range(rows)] for j in range(width)]

    def output(self, name, width=1):
        return self.spill(f'=CARDSCORE({self.arguments},"{name}")', self.rows, width)

    def assert_gives(self, scored):
        assert self.spill(f"=CARDSCORE({self.arguments})", self.rows)[0] == pytest.approx(
            scored.score.tolist()
        )
        assert self.output("decision")[0] == scored.decision.tolist()
        assert self.output("flags")[0] == scored.flags.tolist()
        assert self.output("reasons", len(scored.reasons)) == [words.tolist() for words in scored.reasons]
        assert self.output("Risk")[0] == pytest.approx(scored.risk_score.tolist())
        assert self.output("points", scored.points.shape[1]) == scored.points.T.tolist()
        if scored.pd is not None:
            assert self.output("pd")[0] == pytest.approx(scored.pd.tolist(), rel=1e-9)
        if scored.grade:
            assert self.output("grade")[0] == scored.grade.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_random_cards_with_rules_and_derived_columns_give_pythons_results(seed, tmp_path):
    card, columns, _ = random_case(seed, 25)
    columns = with_real_dates(columns) if seed in (1, 2) else columns
    Calculated(scored_workbook(card, columns, tmp_path), columns).assert_gives(card.apply(as_cells(columns)))


def test_a_segmented_card_gives_pythons_results(tmp_path):
    card, columns, _ = random_segmented_case(0, 25)
    Calculated(scored_workbook(card, columns, tmp_path), columns).assert_gives(card.apply(as_cells(columns)))


def test_an_imported_card_with_fractions_of_points_gives_pythons_results(tmp_path):
    rows = [["x", "<1", 0.1], ["x", "1+", 0.7], ["y", "a", 0.2], ["y", "b", -1.25]]
    card = xlscore.import_card([["Characteristic", "Bin", "Points"], *rows], cutoff=0.3)
    columns = {"x": [0, 0, 2, 2, None], "y": ["a", "b", "a", "c", "a"]}
    Calculated(scored_workbook(card, columns, tmp_path), columns).assert_gives(card.apply(columns))


@pytest.mark.office
def test_libreoffice_recalculates_the_workbook_and_a_fit_renews_the_function_after_it(fitted, tmp_path):
    saved = recalculated(fitted[0], tmp_path)
    before, after = (openpyxl.load_workbook(path, data_only=True)["Scores"] for path in (fitted[0], saved))
    assert [row[:3] for row in after.values][-600:] == [row[:3] for row in before.values][-600:]
    xlscore.fit_workbook(saved, tmp_path / "again.xlsx")
    Calculated(tmp_path / "again.xlsx", fitted[1]).assert_gives(
        xlscore.load(tmp_path / "again.xlsx").apply(fitted[1])
    )


def test_a_large_policy_gives_pythons_results(tmp_path):
    card, columns, _ = large_case()
    Calculated(scored_workbook(card, columns, tmp_path), columns).assert_gives(card.apply(columns))


def test_awkward_cells_are_read_as_python_reads_them(tmp_path):
    kinds = ["A*", ">5", "007", "7", "12%", "a  b", 'say "x"', "~?", "TRUE", "Straße", "{0}", "n/a"]
    card = make_card(
        category("kind", *kinds, Blank()), number("x", [0, 0.3, 1000], Values(("-9", "none")), Blank())
    )
    kind = [*kinds, "Abc", 6, 7, "7.0", 0.12, " A\nb", True, "wahr", "#N/A", None, "07", " "]
    x = [
        0,
        0.3,
        0.29999,
        -9,
        "-9",
        " None",
        "NA",
        "?",
        None,
        "1000",
        "999.5",
        "many",
        -1e300,
        "#DIV/0!",
        "-",
        True,
    ]
    columns = {"ID": list(range(len(kind))), " X": (x * 2)[: len(kind)], "Kind": kind}
    Calculated(scored_workbook(card, columns, tmp_path), columns).assert_gives(card.apply(columns))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, columns = tmp_path_factory.mktemp("function"), loans(600)
    source = save_workbook(folder / "in.xlsx", Loans=columns)
    options = {"folds": 2, "keep": "housing", "rule": "refer if amount > 9000: Large", "exclude": "amount"}
    xlscore.fit_workbook(source, folder / "out.xlsx", **options)
    return folder / "out.xlsx", {name: cells[:40] for name, cells in columns.items()}


def test_it_follows_edits_of_the_card(fitted, tmp_path):
    path, columns = fitted
    book, before = openpyxl.load_workbook(path), xlscore.load(path).apply(columns)
    calculated = Calculated(path, columns)
    edge = next(x for x in xlscore.load(path).characteristics if x.name == "income").edges[-1]
    for cell, change in (
        (card_cell(book, "From", From=edge), 1500),
        (card_cell(book, "Below", Below=edge), 1500),
        (card_cell(book, "Points", Value="rent"), -45),
        (card_cell(book, "Points", Type="cutoff"), -20),
    ):
        cell.value += change
        calculated.model.set_user_input(
            calculated.sheets.index("Scorecard"), cell.row, cell.column, str(cell.value)
        )
    book.save(tmp_path / "edited.xlsx")
    after = xlscore.load(tmp_path / "edited.xlsx").apply(columns)
    assert after.decision.tolist() != before.decision.tolist()
    calculated.assert_gives(after)


def test_a_number_with_a_thousands_mark_is_referred_and_not_guessed_at(tmp_path):
    card, columns = make_card(number("x", [1000])), {"id": [1, 2, 3], "x": ["1,200", 1200, "1,200.50"]}
    assert Calculated(scored_workbook(card, columns, tmp_path), columns).output("flags") == [
        ["unseen: x", "", "unseen: x"]
    ]


def test_a_lacking_column_is_an_error_for_the_outputs_that_need_it_and_flags_names_it(fitted):
    calculated, row = Calculated(*fitted), "Loans!B2:D2,Loans!B1:D1"
    assert calculated.spill(f"=CARDSCORE({row})", 1) == [[xlscore.load(fitted[0]).score(fitted[1])[0]]]
    assert calculated.spill(f'=CARDSCORE({row},"flags")', 1) == [["xlscore: the headers lack amount."]]
    for arguments in f'{row},"decision"', f'{row},"grade"', "Loans!A2:F2,Loans!A1:E1":
        assert calculated.spill(f"=CARDSCORE({arguments})", 1) == [["#VALUE!"]]
    assert calculated.spill("=CARDSCORE(Loans!A900:F900,Loans!A1:F1)", 1) == [[""]]


def test_a_scope_is_tested_only_where_its_column_is_given(tmp_path):
    card, columns, _ = random_case(1, 1)
    card = replace(
        make_card(number("age", [30])),
        policy=replace(card.policy, rules=(), gain="", loss="", grades=(), usual_deal=None),
    )
    columns = {"id": [1, 2], "age": [40, 40], "job": ["nurse", "clerk"]}
    calculated = Calculated(scored_workbook(card, columns, tmp_path), columns)
    assert calculated.output("flags") == [["unseen: job", ""]]
    assert calculated.spill('=CARDSCORE(Loans!A2:B3,Loans!A1:B1,"flags")', 2) == [["", ""]]


@pytest.mark.parametrize("is_table", [False, True])
def test_a_name_of_the_users_is_kept(is_table, tmp_path):
    path = save_workbook(tmp_path / "own.xlsx", Loans={"x": [1, 5], "y": [1, 2]})
    book = openpyxl.load_workbook(path)
    if is_table:
        book["Loans"].add_table(Table(displayName="CardScore", ref="A1:B3"))
    else:
        book.defined_names["CardScore"] = DefinedName("CardScore", attr_text="Loans!$A$2")
    book.save(path)
    xlscore.score_file(make_card(number("x", [4])), path, tmp_path / "out.xlsx")
    names = openpyxl.load_workbook(tmp_path / "out.xlsx").defined_names
    assert [names[x].attr_text for x in names if x.upper() == "CARDSCORE"] == ["Loans!$A$2"] * (not is_table)
    assert names["xlscore_cardscore"].attr_text.startswith(
        "_xlfn.LAMBDA(_xlpm.applicant,_xlpm.headers,_xlop.output,"
    )


def test_a_model_that_is_no_card_leaves_no_function_behind(fitted, tmp_path):
    dipol = xlscore.fit(loans(200), method="dipol", clusters=1)
    xlscore.score_file(dipol, fitted[0], tmp_path / "dipol.xlsx", sheet="Loans")
    names = openpyxl.load_workbook(tmp_path / "dipol.xlsx").defined_names
    assert not [name for name in names if re.search("(?i)cardscore|xlscore_function", name)]


def test_the_names_of_a_huge_card_stay_within_excels_limits():
    items = [number(f"a long name for the number {k}", [1, 2], Values(("-9",)), Blank()) for k in range(199)]
    card = make_card(
        *items, group("flags", *(f"flag {k}" for k in range(600))), policy=large_case()[0].policy
    )
    names = card_function(scorecard_sheet("Scorecard", card))
    assert "CARDSCORE" in names
    for formula in names.values():
        check_formula("=" + as_stored(formula))
        assert len(set(re.findall(r"step_\d+", formula))) < 126
