"""Settings shared by all tests."""

import json
import os

import pytest
from hypothesis import HealthCheck, settings

from xlscore.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_record_of_written_files(tmp_path_factory):
    """So that the tests leave no checksums in the user's folder of settings."""
    folder = tmp_path_factory.mktemp("settings")
    with pytest.MonkeyPatch.context() as patch:
        for name in "XDG_CONFIG_HOME", "LOCALAPPDATA":
            patch.setenv(name, str(folder))
        yield


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its output, as JSON if that was asked for, or its error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert exit.value.code == status, err
        return err if status else json.loads(out) if "--json" in arguments else out

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With XLSCORE_REQUIRE_TOOLS set, a test skipped for want of a program fails instead."""
    report = yield
    if report.skipped and os.environ.get("XLSCORE_REQUIRE_TOOLS") and "not installed" in str(report.longrepr):
        report.outcome = "failed"
    return report
