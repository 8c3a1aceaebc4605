import zipfile

import pytest
from lxml import etree
from oletools.olevba import VBA_Parser
from pyopenvba import ExcelFile
from pyvbaanalysis import analyze_office_file
from pyvbaanalysis.conditional import ConditionalCompilationEnvironment
from pyvbaanalysis.parser import parse_module

from tests.support.vba import PLATFORMS
from xlscore.errors import XlscoreError
from xlscore.excel.addin import vba
from xlscore.excel.addin.build import build

NAMESPACE = "http://schemas.microsoft.com/office/2009/07/customui"


def modules(addin):
    with ExcelFile(addin) as file:
        return {name: file.get_module(name) for name in file.module_names()}


def errors(addin, platform):
    constants = ConditionalCompilationEnvironment(compiler_constants=PLATFORMS[platform])
    found = analyze_office_file(str(addin), conditional_compilation=constants)
    return [(name, item) for name, items in found.items() for item in items if item.severity.value == "error"]


def test_every_module_parses(addin):
    assert {name: list(parse_module(source).diagnostics) for name, source in modules(addin).items()} == {
        name: [] for name in ("ThisWorkbook", "Sheet2", "Dictionary", "xlwings", *vba.own_modules())
    }


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_analyser_finds_no_error(addin, platform):
    assert errors(addin, platform) == []


def test_olevba_reads_back_the_same_modules(addin):
    parser = VBA_Parser(str(addin))
    read = {name.rpartition(".")[0]: code for _, _, name, code in parser.extract_macros()}
    parser.close()
    assert read == modules(addin)


def test_no_line_is_too_long_for_vba(addin):
    assert max(len(line) for source in modules(addin).values() for line in source.splitlines()) < 1024


def test_every_part_is_well_formed_and_the_ribbon_is_related_as_its_namespace_requires(addin):
    with zipfile.ZipFile(addin) as package:
        parts = {
            name: etree.fromstring(package.read(name)) for name in package.namelist() if ".bin" not in name
        }
    [ribbon] = [item for item in parts["_rels/.rels"] if "extensibility" in item.get("Type")]
    assert ribbon.get("Type") == "http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"
    assert parts[ribbon.get("Target")].tag == f"{{{NAMESPACE}}}customUI"


def test_the_ribbon_follows_the_analysts_steps_and_names_the_learners(addin):
    with zipfile.ZipFile(addin) as package:
        root = etree.fromstring(package.read("customUI/customUI.xml"))
    assert [(group.get("label"), group.xpath("*/@label")) for group in root.iter("{*}group")] == [
        ("Sample", ["Set up", "Check", "Vintage", "Screen"]),
        ("Learn", ["Fit", "Pocket", "Cost perceptron", "SVM", "Bayes", "DIPOL", "Compare", "Import"]),
        ("Approve", ["Validate", "Report"]),
        ("Deploy", ["Score", "Export", "Monitor", "Freeze"]),
        ("Renew", ["Recalibrate", "Diff"]),
        ("Help", ["Example", "Self-test"]),
    ]
    guided = root.xpath("//*[contains(@supertip, 'guided')]/@label")
    assert guided == ["Pocket", "Cost perceptron", "SVM"]
    assert len(set(root.xpath("//@id"))) == len(root.xpath("//@id"))


def test_an_xlwings_with_other_vba_stops_the_build():
    with pytest.raises(XlscoreError, match="pip install"):
        vba.adapted_xlwings('Public Const PROJECT_NAME As String = "myaddin"')


@pytest.mark.parametrize(
    ("name", "cause"), [("xlscore.xlsx", ".xlam"), ("nowhere/xlscore.xlam", "no folder")]
)
def test_a_bad_target_is_refused(tmp_path, name, cause):
    with pytest.raises(XlscoreError, match=cause):
        build(tmp_path / name)
