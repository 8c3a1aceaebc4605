"""Settings shared by all tests."""

import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With XLSCORE_REQUIRE_TOOLS set, a test skipped for want of a program fails instead."""
    report = yield
    if report.skipped and os.environ.get("XLSCORE_REQUIRE_TOOLS") and "not installed" in str(report.longrepr):
        report.outcome = "failed"
    return report
