"""The benchmarks are run by hand, so nothing else would notice that a rename has broken one."""

from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A peer's script runs in the peer's own environment, and the two stock programs start when imported.
MODULES = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in (ROOT / "benchmarks").rglob("[!_]*.py")
    if path.parent.name != "peers" and path.stem not in ("stock_agent", "empty")
)


@pytest.mark.parametrize("name", MODULES)
def test_a_benchmark_can_be_imported(name):
    assert import_module(name).__doc__
