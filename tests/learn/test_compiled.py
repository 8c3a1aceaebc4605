import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import xlscore
from tests.support.examples import coded, cumulative, gaussian
from tests.support.reference import ROOT
from xlscore.learn import compiled, kernels
from xlscore.learn.perceptron import perceptron
from xlscore.learn.pocket import pocket

LOOP = """
import sys
import numpy as np
from xlscore.learn.compiled import run

def scale(values, factor):
    for i in range(len(values)):
        values[i] *= factor

values = np.ones(2)
run(scale, values, 3.0)
print(values.sum(), "compiled" if "numba" in sys.modules else "cached")
"""


@pytest.fixture
def launch(tmp_path):
    """Runs a script in a new process, on a copy of the package whose own cache folder cannot be made."""
    package = shutil.copytree(
        Path(xlscore.__file__).parent, tmp_path / "xlscore", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "learn" / "__pycache__").touch()
    settings = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    settings |= dict.fromkeys(["XDG_CACHE_HOME", "LOCALAPPDATA"], str(tmp_path / "cache"))

    def launch(script):
        (tmp_path / "script.py").write_text(script, encoding="utf-8")
        command = [sys.executable, "script.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=settings, text=True).strip()

    return launch


def test_later_processes_need_no_numba_until_the_cache_is_damaged_or_the_source_changes(launch, tmp_path):
    assert launch(LOOP) == "6.0 compiled"
    assert launch(LOOP) == "6.0 cached"
    (cached,) = (tmp_path / "cache").rglob("*.bin")
    cached.write_bytes(cached.read_bytes()[:-100])
    assert launch(LOOP) == "6.0 compiled"
    assert launch(LOOP.replace("*=", "+=")) == "8.0 compiled"


def test_no_learner_needs_numba_once_it_has_run():
    script = """
import sys
from tests.support.examples import coded, cumulative, gaussian
from xlscore.learn import perceptron, pocket, svm

for table in gaussian(900), coded(900), (cumulative(coded(900)[0]), *coded(900)[1:]):
    perceptron.perceptron(*table), pocket.pocket(*table, iterations=10), svm.svm(*table)
print("numba" in sys.modules, "scipy" in sys.modules)
"""
    outputs = [subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) for _ in range(2)]
    assert outputs[1].split() == ["False", "False"]


def test_it_runs_where_nothing_can_be_written(launch, tmp_path):
    (tmp_path / "cache").touch()
    assert launch(LOOP) == "6.0 compiled"


def test_a_loop_that_needs_numbas_library_runs_and_is_not_cached(launch, tmp_path):
    assert launch(LOOP.replace("*= factor", "*= np.ones(1)[0] + factor")) == "8.0 compiled"
    assert not list(tmp_path.rglob("*.bin"))


@pytest.mark.parametrize("table", [gaussian(60), coded(60), (cumulative(coded(60)[0]), *coded(60)[1:])])
def test_machine_code_gives_the_interpreters_very_bits(table, monkeypatch):
    def learn():
        return [perceptron(*table, epochs=5, ridge=0.1).weights, pocket(*table, iterations=4000).weights]

    from_machine_code = learn()
    monkeypatch.setattr(compiled, "run", lambda loop, *arguments: loop(*arguments))
    with np.errstate(over="ignore"):
        assert np.array_equal(learn(), from_machine_code)


def test_threads_do_not_disturb_one_another():
    table = coded(2000)
    with ThreadPoolExecutor(4) as pool:
        planes = list(pool.map(lambda _: perceptron(*table), range(8)))
    assert len({plane.weights.tobytes() for plane in planes}) == 1


def test_an_array_with_gaps_is_refused():
    with pytest.raises(TypeError, match="C-ordered"):
        compiled.run(kernels.margins, np.zeros(4)[::2])
