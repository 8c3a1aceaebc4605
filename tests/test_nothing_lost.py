"""Whatever a user typed or saved is still there afterwards, in place or in a copy that is named."""

import random
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font

import xlscore
from tests.support.loans import card_cell, loans, save_csv, save_workbook, setup_cell
from xlscore.batch import jobs
from xlscore.report.layout.placement import Placement
from xlscore.saving import atomic_write, copies_kept
from xlscore.table.sources.opening import open_book
from xlscore.workflow.cases import CASES
from xlscore.workflow.results.edits import FORMULA, edited_cells

QUICK = ["--method", "bayes", "--folds", 2]
COMMANDS = [
    ["fit", "loans.xlsx", *QUICK, "--model", "card.json"],
    ["fit", "loans.xlsx", *QUICK, "--in-place", "--max-bins", 3],
    ["setup", "loans.xlsx", "--in-place"],
    ["check", "loans.xlsx", "--in-place"],
    ["score", "first.json", "loans.xlsx", "--sheet", "Loans", "-o", "scores.csv"],
    ["score", "first.json", "new.csv", "-o", "loans.scored.xlsx"],
    ["export", "first.json", "--to", "sql", "-o", "card.sql"],
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_workbook(tmp_path / "loans.xlsx", Loans=loans(200))
    save_csv(tmp_path / "new.csv", loans(5, seed=1))
    xlscore.fit(loans(200), method="bayes").save("first.json")
    return tmp_path


def changed(path, change):
    book = openpyxl.load_workbook(path)
    change(book)
    book.save(path)
    return path.read_bytes()


def contents(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: f"{command[0]} {command[-1]}")
def test_a_command_run_twice_on_untouched_files_makes_no_copy(run, folder, command):
    run(*command)
    files = set(folder.iterdir())
    assert "kept as" not in run(*command)
    assert set(folder.iterdir()) == files


@pytest.mark.slow
def test_an_untouched_result_of_ours_is_replaced_by_a_different_one_without_a_copy(run, folder):
    for bins in 2, 4:
        run(*COMMANDS[0], "--max-bins", bins)
    assert not list(folder.glob("*earlier*"))


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv", "out.sql", "out.json"])
def test_a_file_that_is_not_ours_is_kept_and_no_copy_replaces_another(run, folder, name):
    command = {
        "out.sql": ["export", "first.json", "--to", "sql", "-o"],
        "out.json": ["fit", "loans.xlsx", *QUICK, "--model"],
    }.get(name, ["score", "first.json", "new.csv", "-o"])
    for copy in "earlier", "earlier2":
        (folder / name).write_text(f"unreadable {copy}", encoding="utf-8")
        assert f"kept as {name.replace('.', f'.{copy}.')}" in run(*command, name)
    assert sorted(path.read_bytes() for path in folder.glob("out.earlier*")) == [
        b"unreadable earlier",
        b"unreadable earlier2",
    ]


def test_a_workbook_that_we_added_sheets_to_is_still_the_users(run, folder):
    run("check", "loans.xlsx", "--in-place")
    before = (folder / "loans.xlsx").read_bytes()
    run("score", "first.json", "new.csv", "-o", "loans.xlsx")
    assert (folder / "loans.earlier.xlsx").read_bytes() == before


def test_text_on_a_sheet_outlives_a_run_that_leaves_that_sheet_alone(run, folder):
    run("check", "loans.xlsx", "--in-place")
    changed(folder / "loans.xlsx", lambda book: book["Check"].cell(40, 2, "ask Risk"))
    assert "kept as" not in run("setup", "loans.xlsx", "--in-place")
    assert "kept as loans.earlier.xlsx" in run("check", "loans.xlsx", "--in-place")
    assert b"ask Risk" in contents(folder / "loans.earlier.xlsx")


@pytest.mark.slow
def test_a_card_made_unreadable_survives_the_next_fit(run, folder):
    run(*COMMANDS[0])
    edited = changed(
        folder / "loans.scored.xlsx",
        lambda book: setattr(card_cell(book, "Points", Bin="rent"), "value", "x"),
    )
    run(*COMMANDS[0])
    assert (folder / "loans.scored.earlier.xlsx").read_bytes() == edited


@pytest.mark.slow
def test_the_results_of_a_fit_are_not_replaced_by_a_workbook_without_them(run):
    run(*COMMANDS[0])
    assert "holds the results of a fit" in run(
        "validate", "card.json", "loans.xlsx", "-o", "loans.scored.xlsx"
    )


def setup_text(path):
    return str(list(openpyxl.load_workbook(path)["Setup"].values))


@pytest.mark.parametrize(
    "given",
    [["--rule", "reject if years > 30: Mine"], ["--reason", "income:Mine"], ["--where", 'housing <> "Mine"']],
)
@pytest.mark.parametrize("then", [["setup", "loans.xlsx"], ["check", "new.csv"]], ids=["setup", "check"])
def test_settings_that_only_the_old_workbook_holds_are_kept(run, given, then):
    run("setup", "loans.xlsx", *given, "-o", "project.xlsx")
    assert "kept as" not in run("setup", "loans.xlsx", *given, "--pdo", 40, "-o", "project.xlsx")
    save_csv(Path("new.csv"), loans(200, seed=1))
    assert "its Setup sheet holds settings that the new one lacks" in run(*then, "-o", "project.xlsx")
    assert "Mine" in setup_text("project.earlier.xlsx")


def test_rules_that_a_flag_replaces_in_place_are_kept(run):
    run("setup", "loans.xlsx", "--in-place", "--rule", "reject if years > 30: Mine")
    assert "lacks (rule)" in run("setup", "loans.xlsx", "--in-place", "--rule", "refer if years < 1: New")
    assert "Mine" in setup_text("loans.earlier.xlsx")


def test_a_project_that_was_worked_on_in_place_is_kept_when_it_is_made_afresh(run, folder):
    run("setup", "loans.xlsx", "-o", "project.xlsx")
    for command in "check", "setup":
        assert "kept as" not in run(command, "project.xlsx", "--in-place")
    before = (folder / "project.xlsx").read_bytes()
    assert "worked on in place" in run("setup", "loans.xlsx", "-o", "project.xlsx")
    assert (folder / "project.earlier.xlsx").read_bytes() == before


@pytest.mark.parametrize(
    "where", [{"in_place": True}, {"output": "loans.xlsx"}], ids=["in place", "onto itself"]
)
@pytest.mark.parametrize("saver", ["another program", "another command"])
def test_a_save_that_lands_during_a_run_stops_it_and_survives(folder, where, saver):
    path, saved = folder / "loans.xlsx", []

    def save_meanwhile(message):
        if saver == "another command":
            jobs.run("set_up", path, {}, in_place=True)
        else:
            changed(path, lambda book: book.create_sheet("Mine"))
        saved.append(path.read_bytes())

    with pytest.raises(xlscore.FileError, match="saved it in the meantime"):
        jobs.run("check", path, {}, progress=save_meanwhile, **where)
    assert path.read_bytes() == saved[-1]


def test_python_names_the_copy_in_a_warning(folder):
    (folder / "mine.json").write_bytes(b"mine")
    with pytest.warns(xlscore.XlscoreWarning, match="kept as mine.earlier.json"):
        xlscore.load("first.json").save("mine.json")


def test_without_a_place_for_its_notes_it_errs_towards_a_copy(folder, monkeypatch):
    monkeypatch.setattr("click.get_app_dir", lambda *_, **__: folder / "new.csv")
    with copies_kept() as notes:
        for content in b"one", b"one", b"two":
            with atomic_write("out.bin") as file:
                file.write(content)
    assert len(notes) == 1 and (folder / "out.earlier.bin").read_bytes() == b"one"


@pytest.mark.slow
def test_a_formula_that_will_read_another_bin_is_named(run, folder):
    def refer(book):
        book.create_sheet("Mine")["B2"] = f"=Scorecard!{card_cell(book, 'Points', Bin='rent').coordinate}*2"
        book["Mine"]["B3"] = f"='Scorecard'!{card_cell(book, 'Points', Type='cutoff').coordinate}"

    fit = ["fit", "loans.xlsx", *QUICK, "--in-place", "--edges"]
    run(*fit, "income:2000;3000;4000")
    changed(folder / "loans.xlsx", refer)
    assert "Mine!" not in run(*fit, "income:2000;3000;4000")
    printed = run(*fit, "income:3000")
    assert "Mine!B2: this formula reads Scorecard!" in printed and "Mine!B3" not in printed


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_every_random_edit_is_found_after_random_runs(run, folder, seed):
    rng, marks = random.Random(seed), []
    edits = [
        lambda sheet, mark: sheet.cell(rng.randint(300, 400), rng.randint(30, 33), mark),
        lambda sheet, mark: setattr(sheet["A1"], "comment", Comment(mark, "analyst")),
        lambda sheet, mark: setattr(sheet.cell(rng.randint(500, 900), 1), "font", Font(name=mark)),
        lambda sheet, mark: setattr(sheet.oddHeader.left, "text", mark),
        lambda sheet, mark: sheet.parent.create_sheet(mark),
    ]
    for step in range(14):
        run(*rng.choice(COMMANDS))
        path = rng.choice(
            sorted(path for path in folder.iterdir() if path.name not in ("first.json", "new.csv"))
        )
        marks.append(mark := f"mark{step}x")
        if path.suffix == ".xlsx":
            book = openpyxl.load_workbook(path)
            sheets = [sheet for sheet in book if sheet.title != "Loans" and sheet["A1"].comment is None]
            rng.choice(edits if sheets else edits[-1:])(rng.choice(sheets or book.worksheets), mark)
            book.save(path)
        else:
            path.write_bytes(path.read_bytes() + mark.encode())
    for command in COMMANDS:
        run(*command)
    everything = b"".join(map(contents, folder.iterdir()))
    assert [mark for mark in marks if mark.encode() not in everything] == []


def overwritten(path, case):
    """What a button would ask about. openpyxl keeps no results of formulas, which only the Scores sheet has."""
    book, sheets = open_book(path), openpyxl.load_workbook(path)

    def entries(name):
        return [
            [FORMULA if cell.data_type == "f" else cell.value for cell in row]
            for row in sheets[name].iter_rows()
        ]

    report = CASES[case].run(book, {"sheet": "Loans"}).report(Placement(book))
    return list(map(str, edited_cells(book, report, entries)))


@pytest.mark.slow
def test_a_button_is_told_of_typed_cells_but_not_of_settings_that_are_carried_over(run, folder):
    path = folder / "loans.xlsx"
    run("fit", path, *QUICK, "--in-place")
    assert overwritten(path, "fit") == []
    changed(path, lambda book: setattr(setup_cell(book, "income", "Edges"), "value", "2000;4000"))
    assert overwritten(path, "fit") == []
    changed(path, lambda book: (book["Summary"].cell(3, 20, "agreed"), book["Scores"].cell(9, 2, 999)))
    assert sorted(overwritten(path, "fit")) == ["Scores!B9", "Summary!T3"]
    assert overwritten(path, "check") == []
