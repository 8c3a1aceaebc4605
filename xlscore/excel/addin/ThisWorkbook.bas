Option Explicit

Private WithEvents excelApp As Application

Private Sub Workbook_Open()
    Set excelApp = Application
    DescribeFunctions
End Sub

Private Sub excelApp_WorkbookActivate(ByVal Wb As Workbook)
    DescribeFunctions
End Sub

' Excel refuses the Function Wizard's help while no workbook is visible, so this is tried until it succeeds.
Private Sub DescribeFunctions()
    On Error GoTo later
    XlscoreDescribeFunctions
    Set excelApp = Nothing
    ThisWorkbook.Saved = True
later:
End Sub
