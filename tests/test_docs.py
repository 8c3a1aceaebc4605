"""The docs' commands run, and their links lead somewhere."""

import re
import shlex
import shutil

import pytest

from tests.support.loans import read_csv
from tests.support.reference import ROOT, WORKBOOKS
from xlscore.cli import commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_python_example_runs(tmp_path, monkeypatch):
    shutil.copytree(WORKBOOKS, tmp_path / "workbooks")
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/reference.md", "python")[0], {})
    assert len(read_csv(tmp_path / "applicants.csv")) == 8


# A test of its own runs the guide. The other pages start from Excel, a database or the checks.
WITH_AN_EXAMPLE = (
    "card deploy history importing keeping learners monitoring reference sample tables validation workbooks"
)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_AN_EXAMPLE.split())
def test_the_first_commands_of_a_page_run(name, run, tmp_path):
    page = f"docs/{name}.md"
    shutil.copytree(WORKBOOKS, tmp_path / "workbooks")
    if name == "importing":
        (tmp_path / "card.csv").write_text(blocks(page, "")[0], encoding="utf-8")
    for line in blocks(page, "sh")[0].replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line)
        assert program == "xlscore"
        run(*arguments, status=0)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_every_page_and_picture_is_linked_to():
    readme, *pages = (page.read_text(encoding="utf-8") for page in PAGES)
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    pictures = (ROOT / "docs/images").iterdir()
    assert [path.name for path in pictures if f"images/{path.name})" not in "".join([readme, *pages])] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_flags_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for name, rest in re.findall(r"(?:^|`|/)xlscore ([a-z]+)([^`\n]*)", text, re.MULTILINE):
        if name not in commands.xlscore.commands:
            assert f"`xlscore {name}" not in text
            continue
        command = commands.xlscore.commands[name]
        parts = [command, *getattr(command, "commands", {}).values()]
        flags = {flag for part in parts for parameter in part.params for flag in parameter.opts}
        assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= flags | {"--help"}, name
