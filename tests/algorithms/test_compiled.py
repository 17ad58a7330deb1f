import subprocess
import sys

import numpy as np
import pytest

from paratope.algorithms.shared.compiled import Matrix, OutVector, kernel


@kernel()
def scaled_row_sums(rows: Matrix[np.float32], scale: float, sums: OutVector[np.float64]) -> None:
    for i in range(len(rows)):
        sums[i] = scale * rows[i].sum()


@pytest.mark.parametrize("writable", [True, False])
def test_inputs_may_be_read_only(writable):
    rows, sums = np.ones((2, 3), np.float32), np.empty(2)
    rows.flags.writeable = writable
    scaled_row_sums(rows, 2, sums)
    assert sums.tolist() == [6, 6]


def test_another_array_type_is_refused_instead_of_compiled():
    with pytest.raises(TypeError):
        scaled_row_sums(np.ones((2, 3)), 2.0, np.empty(2))


def test_cache_follows_a_callee_in_another_file(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "caller.py").write_text(
        "from paratope.algorithms.shared.compiled import kernel\nfrom callee import answer\n"
        "@kernel()\ndef ask(x: int): return x + answer()\n"
    )
    for value in (1, 22):
        (tmp_path / "callee.py").write_text(f"from numba import njit\n@njit\ndef answer(): return {value}\n")
        command = [sys.executable, "-c", "import caller; print(caller.ask(0))"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == value
    assert list(tmp_path.glob("cache/*/*.nbc"))
