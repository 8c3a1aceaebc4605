"""A new release of a dependency cannot break an installation unannounced."""

import tomllib
import warnings
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_a_dependency_below_version_one_has_an_upper_bound():
    installed = {found.name.lower().replace("_", "-"): found.version for found in metadata.distributions()}
    extras = [text for extra in PROJECT["optional-dependencies"].values() for text in extra]
    early = [
        requirement
        for requirement in map(Requirement, PROJECT["dependencies"] + extras)
        if requirement.name != "xlscore" and Version(installed.get(requirement.name, "1")).major == 0
    ]
    assert early
    assert [str(found) for found in early if not any(x.operator == "<" for x in found.specifier)] == []


def test_a_deprecation_warning_from_our_own_call_fails_a_test():
    with pytest.raises(DeprecationWarning):
        warnings.warn_explicit("old", DeprecationWarning, "workbook.py", 1, "xlscore.table.sources.workbook")
