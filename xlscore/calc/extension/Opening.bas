' Calc does not look among its extensions' functions while it reads a workbook of Excel's, and Excel may have
' written the add-in's file before each name. So those formulas are entered again once the workbook is read.
' This is Basic, so that a workbook without them needs no Python to open.
Option Explicit

Const STORED = "(?<![\w.])(?:\[\d+\]!|'[^']*xlscore\.xlam'[!#]|xlscore\.xlam!)?(?:_xll\.|_xludf\.)?(COSTSCORE\w*\()"
Const OUTSIDE_TEXT = "(?=[^""]*(?:""[^""]*""[^""]*)*$)"

Sub Opened(occasion)
    Dim book, sheet, item, wasModified, wasChangeable
    book = occasion.Source
    If Not book.supportsService("com.sun.star.sheet.SpreadsheetDocument") Then Exit Sub
    On Error Resume Next ' No message may stop a conversion that nobody watches.
    wasModified = book.isModified()
    wasChangeable = book.IsChangeReadOnlyEnabled
    book.IsChangeReadOnlyEnabled = True
    book.UndoManager.lock()
    book.addActionLock()
    For Each item In book.NamedRanges
        If InStr(1, item.Content, "COSTSCORE", 1) Then item.Content = ForCalc(item.Content)
    Next
    For Each sheet In book.Sheets
        EnterAgain(sheet)
    Next
    book.removeActionLock()
    book.UndoManager.unlock()
    book.IsChangeReadOnlyEnabled = wasChangeable
    book.setModified(wasModified)
End Sub

Sub EnterAgain(sheet)
    Dim formulas, search, found, cell, whole, text
    formulas = sheet.queryContentCells(com.sun.star.sheet.CellFlags.FORMULA)
    search = formulas.createReplaceDescriptor()
    search.SearchRegularExpression = True
    search.SearchString = STORED & OUTSIDE_TEXT
    search.ReplaceString = "$1"
    If IsNull(formulas.findFirst(search)) Then Exit Sub
    formulas.replaceAll(search)

    ' Replacing passes over arrays.
    search.SearchString = "^\{.*COSTSCORE"
    found = formulas.findAll(search)
    Do While Not IsNull(found)
        If found.Count = 0 Then Exit Do
        cell = found.getByIndex(0).getCellByPosition(0, 0)
        whole = sheet.createCursorByRange(cell)
        whole.collapseToCurrentArray()
        found = Without(found, whole.RangeAddress)
        text = cell.Formula
        whole.ArrayFormula = ForCalc(Mid(text, 2, Len(text) - 2))
    Loop
End Sub

Function Without(ranges, address)
    ranges.addRangeAddress(address, True)
    ranges.removeRangeAddress(address)
    Without = ranges
End Function

Function ForCalc(formula)
    Dim calculator
    calculator = CreateUnoService("com.sun.star.sheet.FunctionAccess")
    ForCalc = calculator.callFunction("REGEX", Array(formula, "(?i)" & STORED & OUTSIDE_TEXT, "_xludf.$1", "g"))
End Function
