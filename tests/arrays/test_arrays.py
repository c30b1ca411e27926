import os
import subprocess
import sys

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import GrowingRagged, Ragged
from facetstream.arrays.selection import selector, top_positions

seeded = settings(derandomize=True, deadline=None, max_examples=150)
rows = st.lists(st.integers(1, 99), max_size=6)


@kernel
def top(scores, wanted):
    return top_positions(scores, wanted, selector(len(scores))).copy()


def ragged(lists):
    return Ragged.of(np.array([n for row in lists for n in row], np.int32), [len(row) for row in lists])


@seeded
@given(st.lists(st.dictionaries(st.integers(0, 12), rows, min_size=1), max_size=8))
def test_replaced_rows_read_as_a_dictionary_would(updates):
    table, expected = GrowingRagged(ragged([[7]])), {0: [7]}
    for update in updates:
        table.set(np.array(list(update)), ragged(update.values()))
        expected |= update
    assert {row: table.rows.row(row).tolist() for row in expected} == expected


def test_replacing_a_row_over_and_over_takes_no_more_room():
    table = GrowingRagged(ragged([[1, 2, 3]] * 10))
    for _ in range(500):
        table.set(np.array([4]), ragged([[4, 5, 6]]))
    assert len(table.rows.data) < 200


def test_padding_cuts_long_rows():
    assert ragged([[1], [], [2, 3, 4]]).padded(np.arange(3), 2).tolist() == [[1, 0], [0, 0], [2, 3]]
    assert ragged([[], []]).padded(np.arange(2), 2).tolist() == [[0], [0]]


@seeded
@given(st.lists(st.sampled_from([0, 0.5, 1e-9]) | st.floats(0, 1e6), max_size=300), st.integers(1, 70))
def test_the_top_positions_equal_a_stable_sort(values, wanted):
    scores = np.array(values, np.float32)
    assert (
        top(scores, wanted).tolist() == [i for i in np.argsort(-scores, kind="stable") if scores[i]][:wanted]
    )


KERNEL = """
import resource, sys
from facetstream.arrays.kernels import kernel

@kernel
def double(number):
    return 2 * number

if "full" in sys.argv:
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
print(double(21), double.stats.cache_hits.total())
"""


def test_kernels_are_kept_on_disk_and_work_where_they_cannot_be(tmp_path):
    def run(cache, *arguments):
        variables = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(cache))
        command = [sys.executable, script, *arguments]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        return done.stdout.strip(), "NUMBA_CACHE_DIR" in done.stderr

    (script := tmp_path / "script.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()  # A file in a folder's place stops root too.
    assert run(script) == run(tmp_path, "full") == ("42 0", True)
    assert [run(tmp_path), run(tmp_path)] == [("42 0", False), ("42 1", False)]
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    assert run(tmp_path) == ("42 0", True)
