"""The commands, as a user runs them."""

import subprocess
import sys

import openpyxl
import pytest

import xlscore
from tests.support.loans import (
    as_rows,
    card_cell,
    loans,
    named_cells,
    read_csv,
    save_csv,
    save_workbook,
    scores_in,
    setup_cell,
    text_of,
)
from tests.support.reference import WORKBOOKS, reference

GERMAN, BINARY = WORKBOOKS / "german_credit.xlsx", WORKBOOKS / "binary_table.xlsx"
COSTS = ["--gain", "0.2*amount", "--loss", "0.7*amount"]


@pytest.fixture
def workbook(tmp_path):
    return save_workbook(tmp_path / "loans.xlsx", Loans=loans())


@pytest.mark.parametrize("method", ["pocket", "perceptron", "svm", "bayes"])
@pytest.mark.slow
def test_every_card_method_fits_german_credit(run, method):
    result = run("fit", GERMAN, "--method", method, "-o", "out.xlsx", "--json")
    book = openpyxl.load_workbook(result["output"], data_only=True)
    assert (result["method"], result["rows"], result["bad_rows"]) == (method, 1000, 300)
    assert named_cells(book, "xlscore_cutoff")[0][0].value == result["cutoff"]
    assert result["cutoff"] % 1 == 0.5
    assert named_cells(book, "xlscore_vc_bound")[0][0].value == pytest.approx(result["vc"]["bound"])
    assert {"Summary", "Scorecard", "Scores", "Cut-off", "Validation", "Setup"} < set(book.sheetnames)
    assert result["baselines"]["reject_all"]["mean_cost"] == pytest.approx(438.8, abs=0.05)
    if method != "pocket":
        assert result["held_out"]["mean_cost"] < 0.85 * 438.8


@pytest.mark.parametrize("learner", [["--method", "pocket"], ["--method", "svm", "--svm-c", "inf"]])
@pytest.mark.slow
def test_the_papers_table_is_separated(run, learner):
    result = run("fit", BINARY, *learner, "-o", "out.xlsx", "--json")
    assert (len(result["characteristics"]), result["bins"], result["training"]["error_rate"]) == (14, 44, 0)
    assert (result["vc"]["dimension"], result["vc"]["published_dimension"]) == (31, 15)
    assert round(result["vc"]["published_bound"], 3) == 0.679
    assert result["held_out"]["error_rate"] < result["held_out"]["error_bound"] < 0.2
    assert "promises nothing" in text_of("out.xlsx", "Summary")


def test_a_hard_margin_on_inseparable_data_says_so(run, tmp_path):
    assert "separa" in run("fit", GERMAN, "--method", "svm", "--svm-c", "inf", "-o", "out.xlsx", status=2)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_setup_sheet_is_obeyed_and_a_flag_overrides_it(run, workbook):
    run("setup", workbook, "--in-place")
    book = openpyxl.load_workbook(workbook)
    setup_cell(book, "method").value = "bayes"
    setup_cell(book, "years", "Role").value = "exclude"
    setup_cell(book, "income", "Edges").value = "2000; 4000"
    setup_cell(book, "housing", "Groups").value = "own, free"
    book.save(workbook)

    result = run("fit", workbook, "--model", "card.json", "--json")
    card = {item.name: item for item in xlscore.load("card.json").characteristics}
    assert (result["method"], "years" in card, card["income"].edges) == ("bayes", False, (2000, 4000))
    assert len(card["housing"].bins) == 2
    assert run("fit", workbook, "--method", "pocket", "--json")["method"] == "pocket"

    setup_cell(book, "seed").value = "soon"
    book.save(workbook)
    assert f"Setup!{setup_cell(book, 'seed').coordinate}: " in run("fit", workbook, status=2)


def test_a_plain_sheet_of_options_is_obeyed_too(run, tmp_path):
    path = save_workbook(
        tmp_path / "in.xlsx", Loans=loans(), Setup=[["method", "bayes"], ["exclude", "years"]]
    )
    result = run("fit", path, "--json")
    assert result["method"] == "bayes"
    assert "years" not in result["characteristics"]


@pytest.mark.slow
def test_a_result_fitted_again_gives_the_same_card_and_no_more_sheets(run, tmp_path):
    save_csv(tmp_path / "loans.csv", loans())
    first = run(
        "fit", "loans.csv", *COSTS, "--monotone", "income:up", "--seed", 4, "--model", "a.json", "--json"
    )
    sheets = openpyxl.load_workbook("loans.scored.xlsx").sheetnames
    second = run("fit", "loans.scored.xlsx", "--in-place", "--model", "b.json", "--json")
    assert xlscore.load("a.json") == xlscore.load("b.json") == xlscore.load("loans.scored.xlsx")
    assert first["held_out"] == second["held_out"]
    assert openpyxl.load_workbook("loans.scored.xlsx").sheetnames == sheets


@pytest.mark.slow
def test_the_users_own_summary_scores_and_setup_sheets_are_untouched(run, tmp_path):
    own = {name: [["Mine", "too"]] for name in ("Summary", "scores", "Setup")}
    path = save_workbook(tmp_path / "in.xlsx", Loans=loans(), **own)
    for _ in range(2):
        run("fit", path, "--in-place")
    book = openpyxl.load_workbook(path)
    assert [text_of(path, name) for name in own] == ["Mine | too"] * 3
    assert [name for name in book.sheetnames if name[-1].isdigit()] == ["Summary 2", "Setup 2", "Scores 2"]


def test_several_usable_sheets_are_listed(run, tmp_path):
    path = save_workbook(tmp_path / "in.xlsx", Old=loans(), New=loans(200, seed=1))
    assert '"Old" (400 rows), "New" (200 rows)' in run("fit", path, status=2)
    assert run("fit", path, "--test", "new", "--json")["held_out"]["rows"] == 200


def test_a_scored_csv_has_one_row_for_each_applicant_in_order(run, workbook, tmp_path):
    run("fit", workbook, *COSTS, "--model", "card.json")
    new = loans(5, seed=2) | {
        "id": ["007", "=1+1", "c", "d", "e"],
        "housing": ["own", "OWN", "tent", "rent", "free"],
    }
    printed = run("score", "loans.scored.xlsx", save_csv(tmp_path / "new.csv", new), "-o", "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert [row["id"] for row in rows] == ["007", "'=1+1", "c", "d", "e"]
    assert [float(row["score"]) for row in rows] == xlscore.load("card.json").score(new).tolist()
    assert (rows[2]["decision"], rows[2]["flags"]) == ("refer", "unseen: housing")
    assert "row 4" in printed


def test_no_output_replaces_an_input(run, workbook, tmp_path):
    table = save_csv(tmp_path / "loans.csv", loans())
    run("fit", workbook, "--model", "card.json")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command in (
        ["score", "card.json", table, "-o", table],
        ["score", "loans.scored.xlsx", table, "-o", "loans.scored.xlsx"],
        ["fit", table, "--in-place"],
        ["fit", workbook, "--model", workbook],
        ["export", "card.json", "--to", "sql", "-o", "card.json"],
    ):
        run(*command, status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_check_describes_the_columns_even_where_a_fit_would_stop(run, tmp_path):
    columns = loans()
    columns["years"][3] = "tbc"
    path = save_csv(tmp_path / "loans.csv", columns)
    result = run("check", path, "--json")
    assert [column["use"] for column in result["columns"]][:4] == [
        "left out: an identifier",
        "numbers",
        "numbers",
        "categories",
    ]
    assert any("C5" in warning for warning in result["warnings"])
    assert 'C5: the cost is "tbc"' in run("check", path, "--cost", "years", status=2)


@pytest.mark.slow
def test_compare_puts_every_method_beside_the_baselines_and_auto_takes_the_best_card(run, workbook):
    result = run("compare", workbook, *COSTS, "--json")
    cost = {entry["method"]: entry["mean_cost"] for entry in result["methods"]}
    assert set(cost) == {"pocket", "perceptron", "svm", "bayes", "dipol"}
    assert len(result["variants"]) == 10
    assert [entry["method"] for entry in result["baselines"]] == ["Accept all", "Reject all"]
    assert "Costs more" in result["baselines"][0]["verdict"]
    assert result["methods"][0]["verdict"] == "Lowest cost"
    assert any("Within noise" in entry["verdict"] for entry in (*result["methods"], *result["variants"]))
    assert len(openpyxl.load_workbook(result["output"])["Compare"]._charts) == 1

    auto = run("fit", workbook, *COSTS, "--method", "auto", "--json")
    assert auto["method"] == min(set(cost) - {"dipol"}, key=cost.get)
    assert auto["held_out"]["mean_cost"] == pytest.approx(cost[auto["method"]])


@pytest.mark.slow
def test_dipol_is_applied_like_a_card_but_has_no_points(run, workbook, tmp_path):
    run("fit", workbook, "--in-place")
    result = run("fit", workbook, "--in-place", "--method", "dipol", "--model", "model.json", "--json")
    assert result["cutoff"] is result["vc"] is None
    assert "xlscore_cutoff" not in openpyxl.load_workbook(workbook).defined_names
    assert "earlier model" in text_of(workbook, "Scorecard")
    assert xlscore.load(workbook) == xlscore.load("model.json")
    run("score", workbook, workbook, "-o", "out.csv")
    assert [row["decision"] for row in read_csv(tmp_path / "out.csv")] == scores_in(workbook)["Decision"]
    assert "no points" in run("export", "model.json", "--to", "sql", status=2)


@pytest.mark.slow
def test_dipol_takes_several_classes_and_a_cost_matrix(run, tmp_path):
    columns = loans()
    columns["class"] = [["short", "mid", "long"][years // 10] for years in columns["years"]]
    path = save_csv(tmp_path / "loans.csv", columns)
    result = run(
        "fit", path, "--method", "dipol", "--cost-matrix", "short>long=9", "--include", "years", "--json"
    )
    assert result["held_out"]["error_rate"] < 0.15
    assert set(scores_in(result["output"])["Class"]) == {"short", "mid", "long"}
    assert "dipol for several classes" in run("fit", path, status=2)


@pytest.mark.slow
def test_monitor_tells_a_shifted_characteristic_from_stable_ones(run, workbook, tmp_path):
    fitted = run("fit", workbook, *COSTS, "--model", "card.json", "--json")
    same = run("monitor", "loans.scored.xlsx", workbook, "--json")
    assert same["score_psi"] == max(same["characteristic_psi"].values()) == 0
    assert same["realised"]["card"]["mean_cost"] == pytest.approx(fitted["training"]["mean_cost"])

    later = loans(2000, seed=1)
    later["income"] = [value and value / 2 for value in later["income"]]
    del later["class"]
    result = run(
        "monitor", "card.json", save_csv(tmp_path / "later.csv", later), "-o", "watch.xlsx", "--json"
    )
    assert min(result["score_psi"], result["characteristic_psi"]["income"]) > 0.25
    assert result["characteristic_psi"]["housing"] < 0.1
    assert result["realised"] == {}
    assert "income by bin" in text_of("watch.xlsx", "Monitor")


@pytest.mark.slow
def test_validate_stays_held_out_on_the_training_table_and_records_edits(run, workbook):
    fitted = run("fit", workbook, *COSTS, "--in-place", "--json")
    assert run("validate", workbook, workbook, "--json")["held_out"] == fitted["held_out"]

    book = openpyxl.load_workbook(workbook)
    card_cell(book, "Points", Bin="rent").value += 500
    book.save(workbook)
    edited = run("validate", workbook, workbook, "--in-place", "--json")
    assert edited["held_out"]["mean_cost"] > fitted["held_out"]["mean_cost"]
    assert "cross-validation" in edited["held_out"]["by"]
    assert "housing: rent from" in text_of(workbook, "Validation")
    (pin,) = run("fit", workbook, "--json")["pins"]
    assert (pin["bin"], pin["pinned"] - pin["learned"]) == ("rent", 500)


@pytest.mark.slow
def test_the_mac_workbooks_second_sheet_is_scored_by_a_card_from_its_first(run, tmp_path):
    path = reference("workbooks/credit_risk_mac.xlsx")
    run("fit", path, "--bad", "High", "-o", "card.xlsx")
    run("score", "card.xlsx", path, "--sheet", "Additional Data", "-o", "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert len(rows) == 10
    assert not any("Gender" in row["flags"] for row in rows)


def test_a_missing_file_gets_one_message_and_status_2(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "xlscore", "fit", tmp_path / "none.csv"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "none.csv" in done.stderr


def test_help_and_import_load_nothing_heavy():
    code = "import sys, xlscore.cli; xlscore.fit; print({'xlwings', 'openpyxl', 'cvxopt', 'numba'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"
    )


@pytest.mark.slow
def test_python_fits_the_same_card_from_every_kind_of_data(workbook):
    import pandas as pd
    import polars as pl

    columns = loans()
    cards = [
        xlscore.fit(data, gain=1, loss=4)
        for data in (workbook, columns, as_rows(columns), pd.DataFrame(columns), pl.DataFrame(columns))
    ]
    assert all(card == cards[0] for card in cards)
    assert cards[0].predict(workbook).tolist() == (cards[0].score(columns) > cards[0].cutoff).tolist()


def test_a_table_of_few_distinct_rows_is_known_as_the_training_table(run, tmp_path):
    columns = {name: loans()[name] for name in ("housing", "class")}
    run("fit", save_csv(tmp_path / "few.csv", columns), "--model", "card.json")
    reverse = save_csv(tmp_path / "reverse.csv", {name: values[::-1] for name, values in columns.items()})
    assert "cross-validation" in run("validate", "card.json", reverse)


@pytest.mark.slow
def test_a_test_file_is_not_replaced_and_one_with_training_rows_draws_a_warning(run, workbook, tmp_path):
    same = save_workbook(
        tmp_path / "same.xlsx", Loans={name: values[100:] for name, values in loans().items()}
    )
    assert "this is an input" in run("fit", workbook, "--test", same, "-o", same, status=2)
    assert "not truly held out" in run("fit", workbook, "--test", same)
    assert "not truly held out" not in run(
        "fit", workbook, "--test", save_csv(tmp_path / "new.csv", loans(seed=1))
    )


@pytest.mark.slow
def test_validate_knows_the_training_table_after_loans_were_added(run, workbook, tmp_path):
    run("fit", workbook, "--model", "card.json")
    grown = {name: values[3:] + loans(40, seed=1)[name] for name, values in loans().items()}
    assert "cross-validation" in run("validate", "card.json", save_csv(tmp_path / "grown.csv", grown))
    assert "test table" in run("validate", "card.json", save_csv(tmp_path / "new.csv", loans(seed=1)))


@pytest.mark.slow
def test_validate_obeys_the_setup_sheet_and_refuses_a_reshaped_card_on_its_training_table(
    run, workbook, tmp_path
):
    run("fit", workbook, "--groups", "housing:own, free", "--in-place")
    book = openpyxl.load_workbook(workbook)
    setup_cell(book, "group").value, setup_cell(book, "bootstrap").value = "housing", 3
    card_cell(book, "Points", Type="or").value += 1
    book.save(workbook)
    assert len(run("validate", workbook, workbook, "--in-place", "--json")["groups"]) == 3
    assert run("monitor", workbook, workbook, "--json")["characteristic_psi"]["housing"] == 0

    book = openpyxl.load_workbook(workbook)
    card_cell(book, "Value", Bin="rent").value = "lease"
    book.save(workbook)
    assert "changed by hand" in run("validate", workbook, workbook, status=2)
    assert "the bins or the characteristics" in run(
        "validate", workbook, save_csv(tmp_path / "new.csv", loans(seed=1))
    )
