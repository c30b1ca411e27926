import shutil
import subprocess
import sys
from itertools import count

import pytest

from facetstream.models.replacing import previous_of, replacing, surviving
from facetstream.schemas.errors import UserError

KILLED_BEFORE_A_STEP = """
import os, pathlib, sys
from facetstream.models import replacing

folder, steps, keep, exchange = pathlib.Path(sys.argv[1]), *map(int, sys.argv[2:])
if not exchange:
    replacing._exchange = lambda *_: False

def before(event, _):
    global steps
    if event in ("os.rename", "ctypes.dlsym", "shutil.rmtree") and (steps := steps - 1) < 0:
        os.kill(os.getpid(), 9)

with replacing.replacing(folder, keep_previous=keep) as draft:
    (draft / "name").write_text("new")
    sys.addaudithook(before)
"""


def put(folder, name, **options):
    with replacing(folder, **options) as draft:
        (draft / "name").write_text(name)


def name_in(folder):
    return (folder / "name").read_text()


@pytest.mark.parametrize("exchange", [1, 0], ids=["in one step", "as on NFS"])
@pytest.mark.parametrize("keep", [0, 1], ids=["train", "promote"])
def test_kill_9_at_any_step_leaves_the_old_folder_or_the_new(tmp_path, keep, exchange):
    folder, found = tmp_path / "shop" / "model", set()
    for steps in count():
        shutil.rmtree(folder.parent, ignore_errors=True)
        put(folder, "oldest")
        put(folder, "old", keep_previous=True)
        arguments = map(str, [folder, steps, keep, exchange])
        status = subprocess.run([sys.executable, "-c", KILLED_BEFORE_A_STEP, *arguments]).returncode
        if not status:
            break
        assert status == -9
        found.add(survivor := name_in(folder if exchange else surviving(folder)))
        put(folder, "next", keep_previous=True)
        assert (name_in(folder), name_in(previous_of(folder))) == ("next", survivor)
        assert sorted(path.name for path in folder.parent.iterdir()) == ["model", "model.previous"]
    assert found == {"old", "new"}
    assert (name_in(folder), name_in(previous_of(folder))) == ("new", "old" if keep else "oldest")


def test_a_second_writer_is_refused_and_harms_nothing(tmp_path):
    with replacing(tmp_path / "model") as draft:
        (draft / "name").write_text("first")
        with pytest.raises(UserError, match="Another process"):
            put(tmp_path / "model", "second")
    assert name_in(tmp_path / "model") == "first"
