"""Comparing a workbook that was drawn live with one that batch mode saved."""

import re

import openpyxl
import pytest


def cells_of(path, *, values):
    """For each sheet, what its cells that are not empty hold: their values, or else their formulas."""
    return {
        sheet.title: {
            cell.coordinate: cell.value
            for row in sheet.iter_rows()
            for cell in row
            if cell.value not in (None, "")
        }
        for sheet in openpyxl.load_workbook(path, data_only=values)
    }


def assert_same_values(live, batch, ignoring=lambda sheet, address: False):
    found, expected = (cells_of(path, values=True) for path in (live, batch))
    assert list(found) == list(expected)
    for name in expected:
        pairs = {at: (found[name].get(at), expected[name].get(at)) for at in found[name] | expected[name]}
        differences = {at: pair for at, pair in pairs.items() if not (ignoring(name, at) or _is_same(*pair))}
        assert not differences, f"{name}: {list(differences.items())[:10]}"


def _is_same(found, expected):
    return found == (pytest.approx(expected, rel=1e-9) if isinstance(expected, float) else expected)


def assert_same_formulas(live, batch):
    """LibreOffice leaves out needless quotes, writes TRUE as a function, and 1E+10 in full."""
    found, expected = (
        {
            (name, at): re.sub(r"'|(?<=TRUE)\(\)|(?<=FALSE)\(\)", "", text.replace("1E+10", "10000000000"))
            for name, cells in cells_of(path, values=False).items()
            for at, text in cells.items()
            if isinstance(text, str) and text.startswith("=") and text not in ("=TRUE()", "=FALSE()")
        }
        for path in (live, batch)
    )
    pairs = {at: (found.get(at), expected.get(at)) for at in found | expected}
    differences = [(at, *pair) for at, pair in pairs.items() if pair[0] != pair[1]]
    assert not differences, f"{len(differences)} formulas differ, such as {differences[:2]}"


def looks_of(path, sheet):
    """The formats of a sheet's cells that are not empty, without LibreOffice's own ways of writing them."""

    def across(alignment):
        is_general = alignment.horizontal in (None, "general")
        return ("left" if alignment.indent else "general") if is_general else alignment.horizontal

    def colour(value):
        return (
            value.rgb[2:] if value is not None and value.type == "rgb" and value.rgb[2:] != "000000" else None
        )

    return {
        cell.coordinate: (
            cell.number_format.replace("\\", "").removeprefix("[$-409]").replace("@", "General"),
            (cell.font.name, cell.font.sz, cell.font.b, cell.font.i, colour(cell.font.color)),
            colour(cell.fill.fgColor) if cell.fill.fill_type else None,
            (across(cell.alignment), cell.alignment.vertical or "bottom"),
            bool(cell.alignment.wrap_text),
            colour(cell.border.top.color) if cell.border.top else None,
        )
        for row in openpyxl.load_workbook(path)[sheet].iter_rows()
        for cell in row
        if cell.value is not None
    }
