import re
from pathlib import Path

from tests.twins.conftest import kernels

ONLY_MAKE_ROOM = {"selector", "no_proposals", "no_groups"}


def test_every_kernel_has_a_twin(calls):
    text = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    tested = set(re.findall(r'calls\[\s*"(\w+)"|# The twin of (\w+)', text))
    names = {name for _, name, _ in kernels()} - ONLY_MAKE_ROOM
    assert len(names) > 20 and names == {called or named for called, named in tested}
