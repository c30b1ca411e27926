import json
import shutil
import signal
import subprocess

import polars as pl
import pytest

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings import Settings
from facetstream.serving.replay import replay
from facetstream.serving.service import Service
from facetstream.sources.events import read_events
from facetstream.state.inspection import StateReader
from facetstream.state.store import SessionStore
from tests.kafka import eventually
from tests.serving.variants import event
from tests.web.client import FACETSTREAM

LOG = read_events(pl.DataFrame([event("long", number) for number in range(60)])).frame


@pytest.fixture
def run(model, tmp_path):
    service = Service(model, Settings(), device="cpu")

    def run(log, out="out", rows=25):
        with SessionStore(tmp_path / "state") as store:
            return replay(log.iter_slices(rows), service, store, out and tmp_path / out)

    return run


def sequences(path):
    return [json.loads(line)["sequence"] for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("done", [1, 25, 40, 60])
def test_a_second_run_goes_on_where_the_first_stopped(run, tmp_path, done):
    run(LOG.head(done))
    with (tmp_path / "out").open("ab") as out:
        out.write(b'{"half a line')
    assert [run(LOG, rows=rows) for rows in (25, 7)] == [(60 - done, done), (0, 60)]
    assert sequences(tmp_path / "out") == list(range(1, 61))
    assert StateReader(tmp_path / "state").get("long").sequence == 60


def test_what_a_log_has_gained_may_go_to_a_new_file(run, tmp_path):
    run(LOG.head(55))
    run(LOG, "more")
    assert sequences(tmp_path / "out") + sequences(tmp_path / "more") == list(range(1, 61))


def test_a_run_that_could_only_lose_answers_or_count_twice_is_refused(run, tmp_path):
    run(LOG.head(55))
    whole, (out, other) = (tmp_path / "out").read_bytes(), (tmp_path / "out", tmp_path / "other")
    other.write_text("earlier")
    for log, name in (LOG, "other"), (LOG.head(55), "new"), (LOG.head(55), None):
        with pytest.raises(UserError, match="would lack"):
            run(log, name)
    for log in LOG.head(54), pl.concat([LOG.head(3), LOG.slice(4)]):
        with pytest.raises(UserError, match="then differs"):
            run(log)
    assert (out.read_bytes(), other.read_text()) == (whole, "earlier")
    for harm in lambda: out.write_bytes(whole[:-1]), lambda: out.write_bytes(whole[::-1]), out.unlink:
        harm()
        with pytest.raises(UserError, match="would lack"):
            run(LOG)
    assert StateReader(tmp_path / "state").get("long").sequence == 55


def test_the_output_is_whole_after_kill_9_and_after_a_copy_over_the_model(run, model, shop, tmp_path):
    run(read_events(shop.events).frame, "expected", rows=10**6)
    served, out = shutil.copytree(model, tmp_path / "model"), tmp_path / "out"
    command = "replay", "--events", shop.events, "--model", served, "--state", tmp_path / "s", "--out", out

    def writing(size):
        running = subprocess.Popen([FACETSTREAM, *command])
        eventually(lambda: running.poll() is not None or (out.exists() and out.stat().st_size > size))
        return running

    expected = (tmp_path / "expected").read_bytes()
    with writing(len(expected) // 6) as killed:
        killed.send_signal(signal.SIGKILL)
    with writing(len(expected) // 3) as resumed:
        for path in served.iterdir():
            path.write_bytes(b"")
    assert resumed.returncode == 0 and out.read_bytes() == expected
