"""The workbook as its readers meet it: the tabs, the Summary, the card, the waterfall and the Calculator."""

import numpy as np
import openpyxl
import pytest
from sklearn.metrics import roc_auc_score

import xlscore
from tests.report.test_calculator import form
from tests.report.test_evidence_sheets import rows_under, said
from tests.support.loans import loans, save_workbook, text_of
from tests.support.office import recalculated
from xlscore.evaluate.comparison import AS_GIVEN, Comparison, Entry
from xlscore.evaluate.figures import Figures
from xlscore.report.layout.sheet import Report, Sheet
from xlscore.report.sheets.compare import compare_sheet
from xlscore.sample.weighing.amount import amount_lent
from xlscore.table.sources.opening import open_book
from xlscore.workflow.document import document
from xlscore.workflow.fit import fit

LOANS = loans(1500)
OPTIONS = {
    "gain": "0.2*amount",
    "loss": "0.7*amount",
    "grades": 3,
    "rule": ["reject if years < 2: New", "refer if amount > 6000: Large"],
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    source = save_workbook(folder / "loans.xlsx", Loans=LOANS, Later=loans(500, seed=9))
    return folder / "project.xlsx", xlscore.fit_workbook(
        source, folder / "project.xlsx", sheet="Loans", **OPTIONS
    )


@pytest.fixture(scope="module")
def book(project):
    return openpyxl.load_workbook(project[0], data_only=True)


def accepted_by_hand(result):
    """With the reject rule, and the referred as their score decides."""
    return (result.validation.held_out.decided > 0) & (np.array(LOANS["years"]) >= 2)


def test_the_tabs_follow_the_users_by_stage_and_contents_links_to_each(project, book):
    assert book.sheetnames[:7] == ["Loans", "Later", "Contents", "Summary", "Scorecard", "Setup", "Screen"]
    colours = [book[name].sheet_properties.tabColor.rgb for name in book.sheetnames[2:]]
    assert len(set(colours)) == 4
    assert colours == sorted(colours, key=colours.index)
    links = [
        cell.value for cell in openpyxl.load_workbook(project[0])["Contents"]["A"] if cell.data_type == "f"
    ]
    assert links == [f"""=HYPERLINK("#'{name}'!A1","{name}")""" for name in book.sheetnames[3:]]


@pytest.mark.parametrize(
    ("existing", "expected"),
    [
        ([], ["A", "C", "Copy"]),
        (["Mine", "b", "Also mine"], ["Mine", "A", "b", "C", "Also mine", "Copy"]),
        (["B", "Mine", "A"], ["B", "C", "Mine", "A", "Copy"]),
    ],
)
def test_a_new_tab_goes_beside_its_neighbour_and_moves_no_other(existing, expected):
    tabs = list(existing)
    for name, index in Report([*map(Sheet, ["C", "Copy", "A"])], tab_order="ABC").new_tabs(existing):
        tabs.insert(index, name)
    assert tabs == expected


@pytest.mark.slow
def test_a_later_verdict_is_on_contents_until_a_new_card_hides_its_sheet(project, tmp_path):
    path = tmp_path / "watched.xlsx"
    xlscore.monitor(project[0], project[0], path, sheet="Later")
    assert "Green: nothing has changed" in text_of(path, "Contents")

    xlscore.fit_workbook(path, path, exclude=["years"], rule=["reject if amount > 9000: Large"])
    book = openpyxl.load_workbook(path)
    assert (book["Monitor"].sheet_state, book["Previous card"].sheet_state) == ("hidden", "hidden")
    assert "Monitor" not in text_of(path, "Contents")

    xlscore.monitor(path, path, path, sheet="Later")
    assert openpyxl.load_workbook(path)["Monitor"].sheet_state == "visible"
    assert "Monitor" in text_of(path, "Contents")


def test_a_sheet_of_the_users_behind_ours_keeps_its_print_area(tmp_path):
    xlscore.screen(save_workbook(tmp_path / "loans.xlsx", Loans=loans()), tmp_path / "own.xlsx")
    book = openpyxl.load_workbook(tmp_path / "own.xlsx")
    book.create_sheet("Mine").print_area = "B2:C3"
    book.active = book["Mine"]
    book["Mine"].sheet_view.tabSelected = True
    book.save(tmp_path / "own.xlsx")
    xlscore.fit_workbook(tmp_path / "own.xlsx", tmp_path / "fitted.xlsx")
    book = openpyxl.load_workbook(tmp_path / "fitted.xlsx")
    assert book.sheetnames[-1] == book.active.title == "Mine"
    assert book["Mine"].print_area == "'Mine'!$B$2:$C$3"


def test_the_summary_leads_with_approval_bad_rate_and_profit_under_the_rules(project, book):
    accepted, is_good = accepted_by_hand(project[1]), np.array(LOANS["class"]) == "good"
    earned = np.where(is_good, 0.2, -0.7) * np.array(LOANS["amount"])
    card, everyone, *_ = rows_under(book["Summary"], "Policy", "Approval rate")
    assert card["Approval rate"] == pytest.approx(accepted.mean())
    assert card["Bad rate of the accepted"] == pytest.approx(1 - is_good[accepted].mean())
    assert card["Profit per applicant"] == pytest.approx((earned * accepted).mean())
    assert everyone["Profit per applicant"] == pytest.approx(earned.mean())
    assert f"approves {accepted.mean():.1%}" in book["Summary"]["A4"].value
    assert str(project[1]).startswith(book["Summary"]["A4"].value)
    assert project[1].to_json()["policy"]["profit"] == pytest.approx(card["Profit per applicant"])


def test_the_summary_gives_both_ginis_where_the_deal_decides_too():
    columns = LOANS | {"term": np.random.default_rng(1).choice([6, 24, 96], 1500).tolist()}
    options = {"gain": "0.01*amount*term", "loss": "0.7*amount"}
    held_out = fit(open_book(columns), options).validation.held_out
    gini = 2 * roc_auc_score(held_out.sample.is_good, held_out.score) - 1
    shown = said(columns, "Summary", **options).split("Gini of the deciding score | ")[1].split(" | ")[0]
    assert float(shown) == pytest.approx(gini)
    assert "deciding score" not in said(LOANS, "Summary", gain=1, loss=4)


def test_a_loss_on_the_latest_loans_is_the_worst_finding():
    """The last quarter's outcomes are shuffled and mostly good, so refusing anyone loses."""
    late = np.where(np.random.default_rng(0).random(375) < 0.05, "bad", "good").tolist()
    columns = LOANS | {"period": list(range(1500)), "class": LOANS["class"][:1125] + late}
    text = said(columns, "Summary", date="period", gain=1, loss=4)
    assert "Worst finding of the fit (high): The card does worse than accepting everyone out of time" in text
    assert text.count("everyone out of time") == 1


def test_the_summary_names_the_card_and_has_the_documents_findings(project):
    text = text_of(project[0], "Summary")
    findings = document(project[1].model, open_book(project[0]), {"sheet": "Loans"}).findings
    assert project[1].model.id in text
    assert findings[1:]
    places = [text.index(f"{finding.title} {finding.text}".strip()) for finding in findings]
    assert places == sorted(places)


def test_refusing_all_is_shown_only_where_it_beats_accepting_all():
    assert "Refuse all" in said(LOANS, "Summary", gain="0.05*amount", loss="amount")
    assert "Refuse all" not in said(LOANS, "Summary", gain="amount", loss="0.7*amount")


def test_the_cutoff_sheet_counts_the_rules_and_the_amount_lent(project, book):
    rows = rows_under(book["Cut-off"], "Cut-off", "Cost per applicant")
    own, accepted = (
        next(row for row in rows if row["Cut-off"] == project[1].model.cutoff),
        accepted_by_hand(project[1]),
    )
    assert own["Accepted"] == accepted.sum()
    assert own["Amount lent (amount)"] == np.array(LOANS["amount"])[accepted].sum()


@pytest.mark.parametrize(
    ("loss", "lent"),
    [("0.7*size", "size"), ("loss", "AMT_CREDIT"), ("lgd*AMT_CREDIT", "AMT_CREDIT"), (None, "AMT_CREDIT")],
)
def test_the_amount_lent_is_never_the_loss_itself(loss, lent):
    book = open_book({name: [1.0, 2.0] for name in ("loss", "size", "lgd", "AMT_INCOME", "AMT_CREDIT")})
    assert amount_lent(book.table(book.sheet_names()[0]), loss) == lent


def test_the_waterfall_and_the_grades_account_for_every_applicant(project, book):
    passes, is_new = project[1].validation.held_out.decided > 0, np.array(LOANS["years"]) < 2
    is_large = np.array(LOANS["amount"]) > 6000
    expected = {
        "Applicants": 1500,
        "Rejected by rule: New": is_new.sum(),
        "Rejected by the score": (~is_new & ~passes).sum(),
        "Referred by rule: Large": (~is_new & passes & is_large).sum(),
        "Accepted": (~is_new & passes & ~is_large).sum(),
    }
    assert all(expected.values())
    assert {row["Step"]: row["Loans"] for row in rows_under(book["Policy"], "Step")} == expected
    *grades, total = rows_under(book["Policy"], "Grade", "Accepted")
    assert (
        sum(grade["Referred"] for grade in grades) == total["Referred"] == expected["Referred by rule: Large"]
    )


def test_the_card_is_one_page_of_at_most_eleven_columns(tmp_path):
    columns = loans(600) | {"term": np.random.default_rng(1).choice([6, 24, 96], 600).tolist()}
    card = xlscore.fit_workbook(
        columns, tmp_path / "card.xlsx", gain="0.01*amount*term", loss="0.7*amount", bootstrap=5
    ).model
    sheet = openpyxl.load_workbook(tmp_path / "card.xlsx", data_only=True)["Scorecard"]
    headers = {cell.value: sheet.column_dimensions[cell.column_letter] for cell in sheet[4]}
    assert card.has_deal
    assert sum(not column.hidden for column in headers.values()) == 11
    assert all(headers[name].hidden and headers[name].outlineLevel for name in ("WoE", "From", "Type"))
    assert sheet.page_setup.fitToHeight == 1
    in_view = [
        row[1].value for row in sheet.iter_rows(min_row=5) if not sheet.row_dimensions[row[0].row].hidden
    ]
    assert "(any other value)" not in in_view
    for section in card.sections:
        assert all(np.less_equal(section.low, section.points) & np.less_equal(section.points, section.high))


@pytest.mark.office
def test_the_bars_are_as_stored_and_follow_an_edit(project, book, tmp_path):
    def bars(sheet):
        column = [cell.value for cell in sheet[4]].index("Points above the lowest")
        return [len(row[column] or "") for row in sheet.iter_rows(min_row=5, values_only=True)]

    stored, edited = bars(book["Scorecard"]), openpyxl.load_workbook(project[0])
    longest = stored.index(max(stored))
    edited["Scorecard"].cell(5 + longest, 3).value = book["Scorecard"].cell(5 + longest, 3).value + 1000
    edited.save(tmp_path / "edited.xlsx")
    now = bars(
        openpyxl.load_workbook(recalculated(tmp_path / "edited.xlsx", tmp_path), data_only=True)["Scorecard"]
    )
    assert (stored.pop(longest), now.pop(longest)) == (20, 40)
    assert now == stored


def test_the_calculator_opens_on_an_accepted_row_of_the_table(project, book):
    cells, names = form(book["Calculator"]), [item.name for item in project[1].model.characteristics]
    assert cells["Decision"].value == "accept"
    assert tuple(cells[name].value for name in names) in set(
        zip(*(LOANS[name] for name in names), strict=True)
    )


def test_compare_puts_the_best_card_first_and_a_cheaper_dipol_beside_it():
    costs = {"dipol": 1.0, "svm": 2.0, "bayes": 3.0}
    entries = [Entry(x, AS_GIVEN, Figures(9, cost, 0, 0, 0, 0), 0, 0, 0, "") for x, cost in costs.items()]
    sheet = compare_sheet("Compare", Comparison("folds", tuple(entries), (), dict.fromkeys(costs)))
    texts = [text for (_, column), (text, _) in sorted(sheet.cells.items()) if column == 1]
    assert texts[-3:] == ["svm", "dipol", "bayes"]
    assert texts[2].startswith("The best card is that of svm")
