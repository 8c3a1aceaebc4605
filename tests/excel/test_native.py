"""What cannot be executed without Excel is checked against its dictionaries and xlwings' Mac code."""

import ast
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import xlwings
from xlwings import mac_dict

from tests.support.object_model import library, member
from tests.support.reports import example_report
from xlscore.excel import macros
from xlscore.excel.live import native
from xlscore.excel.live.drawing import draw

TERMS = [value for value in vars(native).values() if isinstance(value, native.Term)]
MAC_WORDS = {entry[0] for entry in (*mac_dict.properties, *mac_dict.elements, *mac_dict.commands)}
MAC_KEYWORDS = {name for name, _ in (*mac_dict.enums, *mac_dict.classes)}


class Reference:
    """An appscript reference that knows Excel's dictionary, and writes down what is asked of it."""

    def __init__(self, said, path=()):
        self.said, self.path = said, path

    def __getattr__(self, word):
        assert word in MAC_WORDS | {"get", "set", "make", "end"}, f"Excel for Mac has no {word}"
        return Reference(self.said, (*self.path, word))

    def __call__(self, *values, **named):
        self.said.append((".".join(self.path), *values, *named))
        return []


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(native, "is_mac", lambda: True)
    keywords = SimpleNamespace(**{name: f"k.{name}" for name in MAC_KEYWORDS})
    monkeypatch.setitem(sys.modules, "appscript", SimpleNamespace(k=keywords))
    said = []
    return SimpleNamespace(
        impl=SimpleNamespace(xl=Reference(said)), api=Reference(said), series=[None], said=said
    )


@pytest.mark.parametrize("term", TERMS, ids=lambda term: term.windows)
def test_a_term_is_in_both_of_excels_dictionaries(term, mac):
    kind = f"Excel.{term.owner}"
    for name in term.windows.split("."):
        kind = member(kind, name).get("returns")
    native.get(mac, term)
    assert mac.said == [(f"{term.mac}.get",)]


@pytest.mark.parametrize(
    ("constant", "name"),
    [
        (native.PORTRAIT, "xlPortrait"),
        (native.LANDSCAPE, "xlLandscape"),
        (native.A1_STYLE, "xlA1"),
        (native.MANUAL_BREAK, "xlPageBreakManual"),
        (native.ON_THE_LEFT, "xlSummaryOnLeft"),
        (native.DASHED, "xlDash"),
        (native.NO_LINE, "xlLineStyleNone"),
    ],
)
def test_a_constant_is_in_both_of_excels_dictionaries(constant, name, mac):
    assert library()["constants"][name]["value"] == constant.windows
    native.put(mac, native.LINE_STYLE, constant)
    assert mac.said == [("border.line_style.set", f"k.{constant.mac}")]


def test_the_commands_for_a_mac_are_in_its_dictionary(mac):
    native.add_series(mac)
    native.sheet_names(mac)
    assert mac.said == [("make", "new", "at"), ("sheets.name.get",)]


def test_all_that_the_buttons_use_of_xlwings_on_windows_is_implemented_for_a_mac(
    open_live, loans_file, windows
):
    used = set()

    def note(frame, event, _):
        engine = windows.engine.__file__
        if event == "call" and frame.f_code.co_filename == engine != frame.f_back.f_code.co_filename:
            used.add(frame.f_code.co_qualname)

    book = open_live(loans_file)
    sys.setprofile(note)
    try:
        draw(book, example_report())
        draw(book, example_report())
        macros.set_up()
        macros.score()
    finally:
        sys.setprofile(None)

    source = ast.parse(Path(xlwings.__file__).with_name("_xlmac.py").read_text(encoding="utf-8"))
    implemented = {
        f"{owner.name}.{function.name}"
        for owner in source.body
        if isinstance(owner, ast.ClassDef)
        for function in owner.body
        if isinstance(function, ast.FunctionDef) and not isinstance(function.body[-1], ast.Raise)
    }
    # A Mac's objects have these as plain attributes.
    attributes = {"Book.app", "Range.sheet", "Range.xl"}
    assert len(used) > 80
    assert used - implemented <= attributes
