"""Excel's COM objects, played by a live LibreOffice, for xlwings' real Windows engine to drive.

Sheets, cells, formulas, formats and names are LibreOffice's. Charts, drop-downs, panes and page settings are
checked against Excel's type library and remembered, but not drawn.
"""

import re
from pathlib import Path
from unittest.mock import MagicMock

from openpyxl.utils import range_boundaries

from tests.support.live_range import Range, to_calc, to_excel
from tests.support.object_model import Collection, ExcelObject
from tests.support.uno_session import properties, struct
from tests.support.windows import ComError

AUTOMATIC, MANUAL = -4105, -4135
A1, R1C1 = 1, -4150
VISIBLE, VERY_HIDDEN = -1, 2


class Application(ExcelObject):
    """``server`` is xlwings' server of worksheet functions, or None for an Excel that has none."""

    def __init__(self, desktop, server):
        super().__init__(desktop=desktop, server=server, statuses=[], ActiveWorkbook=None, Hwnd=1)
        self.ScreenUpdating = self.EnableEvents = self.DisplayAlerts = True
        self.ReferenceStyle = A1
        vars(self).update(
            mode=AUTOMATIC, Workbooks=Workbooks(items=[], app=self), Version="played by LibreOffice"
        )
        self.use_signs(".", ",", "ymd")

    def use_signs(self, decimal, thousands, date):
        """Those of number formats. With a decimal comma, the arguments of an array formula need semicolons."""
        places = {3: decimal, 4: thousands} | dict(enumerate(date, 19))
        vars(self)["International"] = tuple(places.get(place) for place in range(1, 46))

    def GetSaveAsFilename(self, suggestion, kinds):
        return self.chosen_file

    ActiveSheet = property(lambda self: self.ActiveWorkbook.ActiveSheet)
    ActiveWindow = property(lambda self: self.ActiveSheet.window)
    ActiveCell = property(lambda self: self.ActiveSheet.selection)
    StatusBar = property(lambda self: self.statuses[-1], lambda self, text: self.statuses.append(text))

    @property
    def Calculation(self):
        return self.mode

    @Calculation.setter
    def Calculation(self, mode):
        self.mode = mode
        for book in self.Workbooks:
            book.document.enableAutomaticCalculation(mode == AUTOMATIC)
            book.document.calculate()

    def Calculate(self):
        for book in self.Workbooks:
            book.document.calculateAll()


class Workbooks(Collection):
    def Open(self, path, *options):
        document = self.app.desktop.loadComponentFromURL(
            Path(path).as_uri(), "_blank", 0, properties(Hidden=True)
        )
        book = Workbook(self.app, document, Path(path))
        self.items.append(book)
        book.Activate()
        return book


class Workbook(ExcelObject):
    def __init__(self, app, document, path):
        super().__init__(Application=app, document=document, Name=path.name, FullName=str(path))
        sheets = Sheets(book=self, items=[Worksheet(self, sheet) for sheet in document.Sheets])
        state = {"Sheets": sheets, "Worksheets": sheets, "ActiveSheet": sheets(1), "ProtectStructure": False}
        self.is_grouped = False
        vars(sheets)["Parent"] = self
        vars(self).update(state, Names=Names(ranges=document.NamedRanges, hidden=set(), sheets=sheets))

    def Activate(self):
        vars(self.Application)["ActiveWorkbook"] = self

    def Windows(self, index):
        return self.ActiveSheet.window

    def Close(self, SaveChanges):
        self.document.close(True)
        books = self.Application.Workbooks.items
        books.remove(self)
        vars(self.Application)["ActiveWorkbook"] = books[-1] if books else None

    def save_as(self, path):
        self.document.storeToURL(path.as_uri(), properties(FilterName="Calc MS Excel 2007 XML"))
        return path


class Sheets(Collection):
    def Add(self, Before=None, After=None):
        assert not self.book.is_grouped, "Excel adds a sheet for each one that is selected"
        name, index = f"Sheet{self.Count + 100}", Before.Index - 1 if Before else After.Index
        self.book.document.Sheets.insertNewByName(name, index)
        self.items.insert(index, Worksheet(self.book, self.book.document.Sheets.getByName(name)))
        self.items[index].Activate()
        return self.items[index]


class Worksheet(ExcelObject):
    def __init__(self, book, sheet):
        super().__init__(Parent=book, Application=book.Application, sheet=sheet, AutoFilterMode=False)
        self.visibility, self.pivots = VISIBLE, Collection("Excel.PivotTables", items=[])
        self.window, self.charts = ExcelObject("Excel.Window"), ChartObjects(items=[])
        self.selection = Range(self, 1, 1, 1, 1)
        self.validations, self.functions, self.conditions = {}, {}, []

    Name = property(lambda self: self.sheet.Name, lambda self, name: self.sheet.setName(name))
    Index = property(lambda self: self.Parent.Sheets.items.index(self) + 1)
    Cells = property(lambda self: Range(self, 1, 1, 2**20, 2**10))
    ProtectContents = property(lambda self: self.sheet.isProtected())

    @property
    def Visible(self):
        return self.visibility

    @Visible.setter
    def Visible(self, is_visible):
        assert not self.Parent.ProtectStructure, "Excel shows and hides no sheet of a protected workbook"
        self.visibility = VISIBLE if is_visible else 0

    @property
    def UsedRange(self):
        cursor = self.sheet.createCursor()
        cursor.gotoStartOfUsedArea(False)
        cursor.gotoEndOfUsedArea(True)
        return Range.of(self, cursor)

    def Range(self, first, last=None):
        if last is not None:
            return Range(self, first.top, first.left, last.bottom, last.right)
        if first.endswith("#"):
            anchor = self.Range(first[:-1])
            return self.functions[anchor.top, anchor.left][1]
        try:
            left, top, right, bottom = range_boundaries(first)
        except ValueError as error:
            raise ComError(first) from error
        return Range(self, top, left, bottom, right)

    @property
    def ListObjects(self):
        tables = [
            ExcelObject(
                "Excel.ListObject", Range=Range.of(self, item.ReferredCells), ShowTotals=item.TotalsRow
            )
            for item in self.Parent.document.DatabaseRanges
            if item.DataArea.Sheet == self.Index - 1
        ]
        return Collection("Excel.ListObjects", items=tables)

    def Evaluate(self, formula):
        """By LibreOffice, on a sheet of its own."""
        sheets = self.Parent.document.Sheets
        sheets.insertNewByName("Evaluate", sheets.Count)
        cells = sheets.getByName("Evaluate").getCellRangeByPosition(0, 0, 0, self.UsedRange.height - 1)
        cells.setArrayFormula(to_calc("=" + re.sub(r"(?<![:\w])(?=\$[A-Z])", f"'{self.Name}'!", formula)))
        values = cells.DataArray
        sheets.removeByName("Evaluate")
        return values

    def ChartObjects(self):
        return self.charts

    def PivotTables(self):
        return self.pivots

    def Activate(self):
        vars(self.Parent)["ActiveSheet"] = self

    def Select(self):
        assert self.Visible == VISIBLE
        self.Activate()
        self.Parent.is_grouped = False

    def Move(self, Before):
        assert self.Visible != VERY_HIDDEN, "Excel moves no very hidden sheet"
        sheets = self.Parent.Sheets.items
        self.Parent.document.Sheets.moveByName(self.Name, Before.Index - 1)
        sheets.remove(self)
        sheets.insert(Before.Index - 1, self)


class Names(Collection):
    items = property(lambda self: [Name(names=self, Name=name) for name in self.ranges.ElementNames])

    def Add(self, name, refers_to):
        self.ranges.addNewByName(name, to_calc(refers_to)[1:], struct("table.CellAddress"), 0)
        return self(name)


class Name(ExcelObject):
    @property
    def RefersTo(self):
        return "=" + to_excel(self.names.ranges.getByName(self.Name).Content)

    @RefersTo.setter
    def RefersTo(self, reference):
        self.names.ranges.getByName(self.Name).Content = to_calc(reference)[1:]

    @property
    def RefersToRange(self):
        sheet, _, address = self.RefersTo[1:].rpartition("!")
        return self.names.sheets(sheet.strip("'")).Range(address)

    @property
    def Visible(self):
        return self.Name not in self.names.hidden

    @Visible.setter
    def Visible(self, is_visible):
        (self.names.hidden.discard if is_visible else self.names.hidden.add)(self.Name)

    def Delete(self):
        self.names.ranges.removeByName(self.Name)


class ChartObjects(Collection):
    def Add(self, left, top, width, height):
        chart = Chart(series=SeriesCollection(items=[]), axes={}, _oleobj_=MagicMock())
        self.items.append(
            ChartObject(Chart=chart, owner=self, Name=f"Chart {self.Count + 1}", Width=width, Height=height)
        )
        return self.items[-1]


class ChartObject(ExcelObject):
    def Delete(self):
        self.owner.items.remove(self)


class Chart(ExcelObject):
    def SeriesCollection(self):
        return self.series

    def Axes(self, kind, group):
        return self.axes.setdefault(kind if group == 1 else "second", ExcelObject("Excel.Axis"))


class SeriesCollection(Collection):
    def NewSeries(self):
        self.items.append(ExcelObject("Excel.Series", Name="", AxisGroup=1))
