import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.examples import coded, cumulative, gaussian
from xlscore.learn import kernels
from xlscore.learn.perceptron import perceptron
from xlscore.learn.pocket import pocket


@pytest.mark.slow
def test_the_default_method_and_scoring_do_not_load_numba():
    script = (
        "import sys, xlscore; from tests.support.loans import loans; "
        "xlscore.fit(loans()).apply(loans()); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize("table", [gaussian(60), coded(60), (cumulative(coded(60)[0]), *coded(60)[1:])])
def test_machine_code_gives_the_interpreters_very_bits(table, monkeypatch):
    def learn():
        return [perceptron(*table, epochs=5, ridge=0.1).weights, pocket(*table, iterations=4000).weights]

    from_machine_code = learn()
    for name, loop in vars(kernels).items():
        if hasattr(loop, "py_func"):
            monkeypatch.setattr(kernels, name, loop.py_func)
    with np.errstate(over="ignore"):
        assert np.array_equal(learn(), from_machine_code)


def test_threads_do_not_disturb_one_another():
    table = coded(2000)
    with ThreadPoolExecutor(4) as pool:
        planes = list(pool.map(lambda _: perceptron(*table), range(8)))
    assert len({plane.weights.tobytes() for plane in planes}) == 1
