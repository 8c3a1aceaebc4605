"""The cells of `live_excel`.

What is written is read as Excel reads typing, by pyopenvba's rules. A formula that calls an add-in function,
which LibreOffice lacks, goes to xlwings' server once, and its result is spilled as values.
"""

import datetime as dt
import re
from decimal import Decimal
from functools import cached_property
from types import SimpleNamespace

from pyopenvba.apps.excel._typing import typed

from tests.support.object_model import ExcelObject
from tests.support.uno_session import struct, uno
from tests.support.windows import ERROR_BASE, MISSING_ARGUMENT, ComError, ComTime, range_interface
from xlscore.host.signatures import SIGNATURES
from xlscore.report.layout.sheet import Area

_QUOTED = r'"(?:[^"]|"")*"'
_SHEET = r"'(?:[^']|'')+'|\w+"
_FORMATS, _CONTENTS = 864, 23
_IN_CALC = {",": ";", "TRUE": "TRUE()", "FALSE": "FALSE()"}
_DATE, _CURRENCY, _LOGICAL = 2, 8, 1024
_ERRORS = {532: 2007, 32767: 2042, 525: 2029, 524: 2023, 503: 2036}
_FUNCTIONS = {function.name: len(function.arguments) for function in SIGNATURES}
_POINTS = 2540 / 72
_CHARACTER = 200


def to_calc(formula):
    def translate(match):
        return f"${match[1]}." if match[1] else _IN_CALC.get(match[0], match[0])

    return re.sub(rf"{_QUOTED}|({_SHEET})!|,|\b(?:TRUE|FALSE)\b(?!\()", translate, formula)


def to_excel(formula):
    def translate(match):
        return f"{match[1]}!" if match[1] else "," if match[0] == ";" else match[0]

    return re.sub(rf"{_QUOTED}|\$({_SHEET})\.|;", translate, formula)


def _setting(name, convert=lambda value: value):
    return property(None, lambda self, value: setattr(self.cells, name, convert(value)))


def _rgb(colour):
    return int.from_bytes(colour.to_bytes(3, "little"), "big")


def _enum(name, values):
    return lambda value: uno().Enum(f"com.sun.star.{name}", values[value])


class Font(ExcelObject):
    Name, Size, Color = _setting("CharFontName"), _setting("CharHeight", float), _setting("CharColor", _rgb)
    Bold = _setting("CharWeight", lambda is_bold: 150.0 if is_bold else 100.0)
    Italic = _setting("CharPosture", _enum("awt.FontSlant", {True: "ITALIC", False: "NONE"}))


class Interior(ExcelObject):
    Color = _setting("CellBackColor", _rgb)


class Border(ExcelObject):
    Color = _setting("TopBorder", lambda colour: struct("table.BorderLine", _rgb(colour), 0, 26, 0))


class Validation(ExcelObject):
    @property
    def Type(self):
        raise ComError("no validation")

    def Add(self, Type, Formula1):
        assert self.app.ReferenceStyle == 1, "Excel reads the source in the user's reference style"
        self.source = Formula1

    def Delete(self):
        self.owner.clear()


class Range(ExcelObject):
    _oleobj_ = range_interface()

    def __init__(self, sheet, top, left, bottom, right):
        super().__init__(
            Worksheet=sheet, Row=top, Column=left, top=top, left=left, bottom=bottom, right=right
        )
        self.height, self.width = bottom - top + 1, right - left + 1
        vars(self).update(Rows=SimpleNamespace(Count=self.height), Columns=SimpleNamespace(Count=self.width))

    @classmethod
    def of(cls, sheet, cells):
        at = cells.RangeAddress
        return cls(sheet, at.StartRow + 1, at.StartColumn + 1, at.EndRow + 1, at.EndColumn + 1)

    def __call__(self, row, column):
        row, column = self.top + row - 1, self.left + column - 1
        return Range(self.Worksheet, row, column, row, column)

    @cached_property
    def cells(self):
        sheet = self.Worksheet.sheet
        return sheet.getCellRangeByPosition(self.left - 1, self.top - 1, self.right - 1, self.bottom - 1)

    Address = property(lambda self: str(Area(self.top, self.left, self.bottom, self.right)))
    Count = property(lambda self: self.height * self.width)
    EntireRow = property(lambda self: Lines("Excel.Range", cells=self.cells.Rows))
    EntireColumn = property(lambda self: Lines("Excel.Range", cells=self.cells.Columns))
    Font = property(lambda self: Font(cells=self.cells))
    Interior = property(lambda self: Interior(cells=self.cells))
    Left = property(lambda self: self.cells.Position.X / _POINTS)
    Top = property(lambda self: self.cells.Position.Y / _POINTS)
    Width = property(lambda self: self.cells.Size.Width / _POINTS)
    Height = property(lambda self: self.cells.Size.Height / _POINTS)
    MergeArea = property(lambda self: self._grown("collapseToMergedArea"))
    CurrentRegion = property(lambda self: self._grown("collapseToCurrentRegion"))
    HasArray = False
    Text = property(lambda self: self.cells.getCellByPosition(0, 0).String)
    FormatConditions = property(lambda self: self.Worksheet.conditions)
    FormulaLocal = property(lambda self: self.Formula.replace(",", ";").replace(".", ","))
    WrapText = _setting("IsTextWrapped")
    IndentLevel = _setting("ParaIndent", lambda level: level * 353)
    VerticalAlignment = _setting("VertJustify", {-4160: 1, -4108: 2}.__getitem__)
    HorizontalAlignment = _setting(
        "HoriJustify", _enum("table.CellHoriJustify", {-4131: "LEFT", -4108: "CENTER", -4152: "RIGHT"})
    )

    def _set_width(self, characters):
        self.cells.Columns.Width = round(characters * _CHARACTER)

    def _set_height(self, points):
        self.cells.Rows.Height = round(points * _POINTS)

    def _set_format(self, code):
        """As Excel may through COM, it reads the code in the user's notation."""
        formats, locale = self.Worksheet.Parent.document.NumberFormats, struct("lang.Locale", "en", "US", "")
        if self._has_decimal_comma:
            code = code.translate(str.maketrans(",.JMT", ".,ymd"))
        key = formats.queryKey(code, locale, True)
        self.cells.NumberFormat = key if key >= 0 else formats.addNew(code, locale)

    def _format(self):
        if len({alike.NumberFormat for alike in self.cells.UniqueCellFormatRanges}) == 1:
            return self.Worksheet.Parent.document.NumberFormats.getByKey(self.cells.NumberFormat).FormatString
        return None

    _has_decimal_comma = property(lambda self: self.Worksheet.Application.International[2] == ",")
    ColumnWidth, RowHeight = property(None, _set_width), property(None, _set_height)
    NumberFormat = NumberFormatLocal = property(_format, _set_format)

    @property
    def MergeCells(self):
        """Whether all of its cells are in merged areas, or None if only some are."""
        places = self._places([self.cells.RangeAddress])
        if not self.cells.getIsMerged():
            return False
        return all(self(i + 1, j + 1).MergeArea.Count > 1 for i, j in places) or None

    @property
    def HasFormula(self):
        return None if self.Worksheet.functions or self.cells.queryFormulaCells(7).Count else False

    @property
    def Validation(self):
        owner = self.Worksheet.validations
        return owner.setdefault(self.Address, Validation(owner=owner, app=self.Worksheet.Application))

    def SpecialCells(self, kind):
        raise ComError("no cells were found")

    def Borders(self, side):
        return Border(cells=self.cells)

    def GetAddress(self, *options):
        return f"'{self.Worksheet.Name}'!{self.Address}"

    def Select(self):
        assert self.Worksheet is self.Worksheet.Application.ActiveSheet, (
            "Excel selects on the active sheet only"
        )
        self.Worksheet.selection = self

    def Merge(self, across):
        self.cells.merge(True)

    def UnMerge(self):
        self.cells.merge(False)

    def ClearFormats(self):
        self.cells.clearContents(_FORMATS)

    def ClearContents(self):
        self.cells.clearContents(_CONTENTS)
        self._forget_functions()

    def _grown(self, how):
        cursor = self.Worksheet.sheet.createCursorByRange(self.cells)
        getattr(cursor, how)()
        return Range.of(self.Worksheet, cursor)

    def _as_com(self, rows):
        return rows[0][0] if self.height == self.width == 1 else tuple(map(tuple, rows))

    def _places(self, addresses):
        for at in addresses:
            for row in range(at.StartRow + 1, at.EndRow + 2):
                for column in range(at.StartColumn + 1, at.EndColumn + 2):
                    yield row - self.top, column - self.left

    def _read(self, by_format):
        rows = [[None if value == "" else value for value in row] for row in self.cells.DataArray]
        formats = self.Worksheet.Parent.document.NumberFormats
        for alike in self.cells.UniqueCellFormatRanges:
            kind = formats.getByKey(alike.NumberFormat).Type
            for convert in (convert for flag, convert in by_format.items() if kind & flag):
                for i, j in self._places(alike.RangeAddresses):
                    rows[i][j] = convert(rows[i][j]) if isinstance(rows[i][j], float) else rows[i][j]
        for i, j in self._places(self.cells.queryFormulaCells(4).RangeAddresses):
            rows[i][j] = ERROR_BASE + _ERRORS.get(self.cells.getCellByPosition(j, i).getError(), 2015)
        return self._as_com(rows)

    def _value(self):
        start = ComTime(1899, 12, 30, tzinfo=dt.UTC)
        return self._read(
            {
                _LOGICAL: bool,
                _DATE: lambda days: start + dt.timedelta(days),
                _CURRENCY: lambda n: round(Decimal(n), 4),
            }
        )

    def _formulas(self):
        rows = [[to_excel(text.removeprefix("'")) for text in row] for row in self.cells.FormulaArray]
        if self.Count > 1 and any(len(text) > 8192 for row in rows for text in row):
            raise ComError("a text is longer than any formula")
        for (row, column), (formula, _) in self.Worksheet.functions.items():
            if self.top <= row <= self.bottom and self.left <= column <= self.right:
                rows[row - self.top][column - self.left] = formula
        return self._as_com(rows)

    def _write(self, content):
        assert not self.Worksheet.ProtectContents
        if isinstance(content, str) and content.startswith("=COSTSCORE"):
            return self._call_function(content)
        rows = content if isinstance(content, list | tuple) else [[content] * self.width] * self.height
        self._forget_functions()
        self.cells.setFormulaArray(tuple(tuple(map(_entry, row)) for row in rows))
        return None

    Value, Value2 = property(_value, _write), property(lambda self: self._read({_LOGICAL: bool}))
    Formula = Formula2 = property(_formulas, _write)

    def _write_array(self, formula):
        if self._has_decimal_comma and ";" not in formula:
            raise ComError("the formula is not in the user's notation")
        self._write(formula.replace(",", ".").replace(";", ",") if self._has_decimal_comma else formula)

    FormulaArray = property(_formulas, _write_array)

    def _forget_functions(self):
        functions = self.Worksheet.functions
        for row, column in list(functions):
            if self.top <= row <= self.bottom and self.left <= column <= self.right:
                functions.pop((row, column))[1].cells.clearContents(_CONTENTS)

    def _call_function(self, formula):
        result = self._evaluate(re.findall(rf"{_QUOTED}|[(),]|(?:'[^']*'|[^(),])+", formula[1:]))
        rows = result if isinstance(result, list) else [result]
        rows = rows if isinstance(rows[0], list) else [rows]
        spill = Range(
            self.Worksheet, self.top, self.left, self.top + len(rows) - 1, self.left + len(rows[0]) - 1
        )
        spill.cells.setDataArray(tuple(map(tuple, rows)))
        self.Worksheet.functions[self.top, self.left] = formula, spill

    def _evaluate(self, tokens):
        if tokens[0] in ",)":
            return MISSING_ARGUMENT
        token = tokens.pop(0).strip()
        if token not in _FUNCTIONS:
            return self._operand(token)
        arguments = []
        while tokens.pop(0) != ")":
            arguments.append(self._evaluate(tokens))
        arguments += [MISSING_ARGUMENT] * (_FUNCTIONS[token] - len(arguments))
        server = self.Worksheet.Application.server
        return server.CallUDF("xlscore.excel.udfs", token, arguments) if server else "#N/A"

    def _operand(self, token):
        book = self.Worksheet.Parent
        if token[0] == '"':
            return token[1:-1]
        if re.fullmatch(r"[-+\d.e]+", token):
            return float(token)
        if token in book.Names.ranges.ElementNames:
            return book.Names(token).RefersToRange
        sheet, _, address = token.rpartition("!")
        return (book.Sheets(sheet.strip("'")) if sheet else self.Worksheet).Range(address)


class Lines(ExcelObject):
    Hidden = _setting("IsVisible", lambda is_hidden: not is_hidden)
    UseStandardHeight = _setting("OptimalHeight")
    UseStandardWidth = _setting("Width", lambda _: 9 * _CHARACTER)


def _entry(content):
    """What LibreOffice must be given to hold what Excel would."""
    if isinstance(content, str) and content.startswith("="):
        return to_calc(content)
    value = typed(content).value if content != "" else None
    if isinstance(value, bool):
        return f"={value}()"
    if isinstance(value, str):
        return "'" + value
    return "" if value is None else repr(getattr(value, "serial", value))
