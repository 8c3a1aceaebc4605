import pytest

from tests.support.calc import running_calc


@pytest.fixture(scope="module")
def calc(tmp_path_factory):
    with running_calc(tmp_path_factory.mktemp("calc")) as running:
        yield running
