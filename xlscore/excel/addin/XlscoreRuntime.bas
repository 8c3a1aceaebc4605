Option Explicit
Option Private Module

' Runs a ribbon button's Python command on the active workbook.
Public Sub XlscoreRun(ByVal pythonCommand As String)
    If IsInProtectedView() Then
        MsgBox "This workbook is in Protected View. Click Enable Editing, then press the button again.", _
            vbExclamation, "xlscore"
    ElseIf ActiveWorkbook Is Nothing Then
        MsgBox "No workbook is open. Open one, or start a blank one, then press the button again.", _
            vbExclamation, "xlscore"
    ElseIf BreaksCommandLine(ActiveWorkbook.Name) Then
        MsgBox "The workbook's name has a sign that cannot be passed to Python. " & _
            "Save it under a name without any of = % $ ` | \ and quotation marks.", vbExclamation, "xlscore"
    Else
        RunAndRestore pythonCommand
    End If
End Sub

' Python restores these settings itself, unless it is killed.
Private Sub RunAndRestore(pythonCommand As String)
    #If Mac Then
        RunPython pythonCommand
    #Else
        Dim calculationMode As Long, eventsEnabled As Boolean
        calculationMode = Application.Calculation
        eventsEnabled = Application.EnableEvents
        Application.StatusBar = "xlscore: starting Python"
        On Error GoTo failed
        RunPython pythonCommand
restore:
        On Error Resume Next
        Application.Calculation = calculationMode
        Application.EnableEvents = eventsEnabled
        Application.ScreenUpdating = True
        Application.StatusBar = False
        Exit Sub
failed:
        MsgBox "Python could not be started: " & Err.Description & vbNewLine & _
            "Run ""xlscore addin doctor"" in a terminal.", vbCritical, "xlscore"
        Resume restore
    #End If
End Sub

Private Function IsInProtectedView() As Boolean
    #If Mac Then
    #Else
        IsInProtectedView = Not Application.ActiveProtectedViewWindow Is Nothing
    #End If
End Function

' xlwings hands the workbook's name to Python through a shell, as --wb="name".
Private Function BreaksCommandLine(ByVal bookName As String) As Boolean
    #If Mac Then
        BreaksCommandLine = bookName Like "*[=$`|\""]*"
    #Else
        BreaksCommandLine = bookName Like "*=*" Or bookName Like "*%*%*"
    #End If
End Function

' A worksheet function's result: #N/A where Python is out of reach, #VALUE! where it refuses the arguments.
Public Function XlscoreCall(ByVal functionName As String, arguments As Variant) As Variant
    XlscoreCall = CVErr(xlErrNA)
    #If Mac Then
    #Else
        Dim python As Object
        On Error GoTo failed
        Set python = XLPy()
        XlscoreCall = CVErr(xlErrValue)
        XlscoreCall = python.CallUDF("xlscore.excel.udfs", functionName, arguments)
failed:
    #End If
End Function

' Stands in for xlwings' GetConfig, which would also obey the active workbook and a file beside it.
Public Function XlscoreSetting(ByVal key As String, ByVal fallback As String) As String
    Dim settings As Worksheet, rowNumber As Long
    Set settings = ThisWorkbook.Worksheets("xlscore.conf")
    XlscoreSetting = fallback
    rowNumber = 1
    Do While settings.Cells(rowNumber, 1).Value <> ""
        If settings.Cells(rowNumber, 1).Value = key Then XlscoreSetting = settings.Cells(rowNumber, 2).Value
        rowNumber = rowNumber + 1
    Loop
End Function

Public Function XlscoreCalledFromCell() As Boolean
    On Error Resume Next
    XlscoreCalledFromCell = (TypeName(Application.Caller) = "Range")
End Function
