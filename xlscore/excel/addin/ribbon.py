"""The ribbon tab: its buttons, their XML, and the VBA that leads each to a function of `macros`."""

from dataclasses import dataclass
from xml.etree import ElementTree

NAMESPACE = "http://schemas.microsoft.com/office/2009/07/customui"
MODULE = "XlscoreRibbon"


@dataclass(frozen=True)
class Button:
    macro: str
    label: str
    icon: str
    tip: str
    size: str = "large"

    @property
    def callback(self) -> str:
        """Excel looks callbacks up in every open add-in, so the name must be ours alone."""
        return "Xlscore" + self.macro.title().replace("_", "")


GROUPS = {
    "Table": (
        Button("set_up", "Set up", "PropertySheet",
               "Write a Setup sheet for the table under the cursor: outcome, costs and each column's role."),
        Button("check", "Check", "ErrorChecking",
               "Show how each column of the table under the cursor is understood, and what looks wrong."),
    ),
    "Learn": (
        Button("fit", "Fit", "MacroPlay",
               "Learn with the method that the Setup sheet names. With auto, compare and fit the best card."),
        Button("pocket", "Pocket", "ChartTypeLineInsertGallery",
               "Learn a points card with the pocket algorithm.", "normal"),
        Button("perceptron", "Cost perceptron", "ChartTrendline",
               "Learn a points card with the cost-weighted perceptron.", "normal"),
        Button("svm", "SVM", "ChartTypeXYScatterInsertGallery",
               "Learn a points card with a linear support vector machine.", "normal"),
        Button("bayes", "Bayes", "PercentStyle",
               "Learn a points card by the Bayes rule, with each applicant's expected profit.", "normal"),
        Button("dipol", "DIPOL", "ChartTypeAreaInsertGallery",
               "Learn a piecewise linear classifier. It has regions, not points.", "normal"),
        Button("compare", "Compare", "ChartTypeColumnInsertGallery",
               "Run every method on the same folds, beside accepting all and rejecting all."),
    ),
    "Use the card": (
        Button("score", "Score", "Calculator",
               "Score the applicants under the cursor with this workbook's card."),
        Button("validate", "Validate", "DataValidation",
               "Measure this workbook's card, with your edits, on the loans under the cursor."),
        Button("monitor", "Monitor", "WatchWindow",
               "Compare the applicants under the cursor with the population that the card was learned from."),
        Button("export", "Export", "ExportTextFile",
               "Write this workbook's card to a sheet, as SQL in each dialect and as PMML."),
        Button("freeze", "Freeze", "PasteFormulas",
               "Replace this workbook's COSTSCORE functions by native formulas, which need no add-in."),
    ),
    "Help": (
        Button("example", "Example", "FileOpen", "Open a workbook of 1,000 real loans to try the buttons on."),
        Button("self_test", "Self-test", "AcceptInvitation",
               "Run the buttons and functions on the example, and check each against the command line's result."),
    ),
}  # fmt: skip
BUTTONS = tuple(button for buttons in GROUPS.values() for button in buttons)


def ribbon_xml() -> bytes:
    add = ElementTree.SubElement
    root = ElementTree.Element("customUI", xmlns=NAMESPACE)
    tab = add(add(add(root, "ribbon"), "tabs"), "tab", id="XlscoreTab", label="xlscore")
    for number, (label, buttons) in enumerate(GROUPS.items(), 1):
        group = add(tab, "group", id=f"XlscoreGroup{number}", label=label)
        for button in buttons:
            add(
                group,
                "button",
                id=f"{button.callback}Button",
                label=button.label,
                size=button.size,
                imageMso=button.icon,
                screentip=button.label,
                supertip=button.tip,
                onAction=f"{MODULE}.{button.callback}",
            )
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)


def callbacks_vba() -> str:
    return "Option Explicit\n" + "".join(
        f"\nPublic Sub {button.callback}(control As IRibbonControl)\n"
        f'    XlscoreRun "import xlscore.excel.macros; xlscore.excel.macros.{button.macro}()"\n'
        "End Sub\n"
        for button in BUTTONS
    )
