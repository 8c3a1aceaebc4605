"""The ribbon tab: its XML, and the VBA that leads each button to a function of `macros`."""

import keyword
from xml.etree import ElementTree

from xlscore.host import buttons
from xlscore.options import METHODS

NAMESPACE = "http://schemas.microsoft.com/office/2009/07/customui"
MODULE = "XlscoreRibbon"

GROUPS = {
    step: {item.name: (item.label, item.tip) for item in group} for step, group in buttons.GROUPS.items()
}
"""Each macro's label and tip, by the step that it belongs to. Those below are Excel's alone."""
GROUPS["Deploy"]["freeze"] = (
    "Freeze",
    "Replace the COSTSCORE functions by native formulas, which need no add-in.",
)
GROUPS["Help"] = {
    "example": ("Example", "Open a synthetic loan book to try the buttons on."),
    "self_test": ("Self-test", "Run the buttons and functions on the example, and check each result."),
}
_ICONS = {
    "set_up": "PropertySheet", "check": "ErrorChecking", "fit": "MacroPlay", "pocket": "ChartTypeLineInsertGallery",
    "perceptron": "ChartTrendline", "svm": "ChartTypeXYScatterInsertGallery", "bayes": "PercentStyle",
    "dipol": "ChartTypeAreaInsertGallery", "compare": "ChartTypeColumnInsertGallery", "score": "Calculator",
    "validate": "DataValidation", "monitor": "WatchWindow", "export": "ExportTextFile", "freeze": "PasteFormulas",
    "screen": "Filter", "import": "ImportExcel", "report": "ExportWord", "recalibrate": "RefreshAll",
    "diff": "ReviewCompareTwoVersions", "vintage": "ChartTypeLineInsertGallery",
    "example": "FileOpen", "self_test": "AcceptInvitation",
}  # fmt: skip


def ribbon_xml() -> bytes:
    add = ElementTree.SubElement
    root = ElementTree.Element("customUI", xmlns=NAMESPACE)
    tab = add(add(add(root, "ribbon"), "tabs"), "tab", id="XlscoreTab", label="xlscore")
    for number, (step, macros) in enumerate(GROUPS.items(), 1):
        group = add(tab, "group", id=f"XlscoreGroup{number}", label=step)
        for macro, (label, tip) in macros.items():
            size, callback = "normal" if macro in METHODS else "large", _callback(macro)
            looks = {
                "label": label,
                "size": size,
                "imageMso": _ICONS.get(macro, "MacroPlay"),
                "screentip": label,
            }
            add(group, "button", looks, id=f"{callback}Button", supertip=tip, onAction=f"{MODULE}.{callback}")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)


def callbacks_vba() -> str:
    return "Option Explicit\n" + "".join(
        f"\nPublic Sub {_callback(macro)}(control As IRibbonControl)\n"
        f'    XlscoreRun "import xlscore.excel.macros; xlscore.excel.macros.{function_name(macro)}()"\n'
        "End Sub\n"
        for macros in GROUPS.values()
        for macro in macros
    )


def function_name(macro: str) -> str:
    return f"{macro}_" if keyword.iskeyword(macro) else macro


def _callback(macro: str) -> str:
    """Excel looks callbacks up in every open add-in, so the name must be ours alone."""
    return "Xlscore" + macro.title().replace("_", "")
