"""What `serve` and `replay` keep of their lessons in the state folder."""

import asyncio
import json

import polars as pl
import pytest

from benchmarks.faults.counts import wrong_counts
from facetstream.schemas.errors import UserError
from facetstream.schemas.settings import Settings
from facetstream.serving.embedded import Embedded, VisitorStore
from facetstream.serving.forgetting import forget_in_folder
from facetstream.serving.learner import Learner
from facetstream.serving.replay import replay
from facetstream.serving.service import Service
from facetstream.sources.events import read_events
from facetstream.sources.messages import MessageReader
from facetstream.state import journal
from facetstream.state.session import DAY, now
from facetstream.state.store import SessionStore
from tests.serving.variants import AFTER_TRAINING, FROZEN, shoppers


@pytest.fixture
def run(model, tmp_path):
    """Replays as a new process would, into the state folder and the file of that name."""

    def run(events, name="state", **settings):
        service = Service(model, Settings(**settings), device="cpu")
        log = events if isinstance(events, pl.DataFrame) else read_events(pl.DataFrame(events)).frame
        with SessionStore(tmp_path / name) as store:
            replay([log], service, store, tmp_path / f"{name}.jsonl")
        return service.recommender.counter

    return run


def restored(model, store):
    service = Service(model, Settings(), device="cpu")
    Learner(service).catch_up_at_once(store.journal.entries)
    return service.recommender.counter


def test_a_resumed_replay_gives_the_bytes_of_an_uninterrupted_one(run, shop, tmp_path):
    log = read_events([shop.test_events]).frame.head(900)
    whole = run(log, "whole")
    run(log, "frozen", **FROZEN)
    resumed = [run(log.head(length), "resumed") for length in (2, 317, 900)][-1]
    written = {name: (tmp_path / f"{name}.jsonl").read_bytes() for name in ("whole", "resumed", "frozen")}
    assert written["resumed"] == written["whole"] != written["frozen"]
    assert resumed.learned == whole.learned > 300


def test_the_journal_names_no_session_and_with_learning_off_is_empty(run, tmp_path):
    run(shoppers(range(5)), "on")
    run(shoppers(range(5)), "off", **FROZEN)
    with SessionStore(tmp_path / "on") as on, SessionStore(tmp_path / "off") as off:
        [entry] = on.journal.entries()
        assert b"p1001" in entry.value and b"shopper" not in entry.key + entry.value
        assert off.journal.bounds() == (0, 0)


def test_a_stopped_folder_forgets_for_good(run, model, tmp_path):
    kept, bad, later = shoppers(range(10)), shoppers(range(10, 20), day=1), shoppers(range(20, 25), day=2)
    run(kept + bad)
    assert [forget_in_folder(tmp_path / "state", AFTER_TRAINING + DAY) for _ in range(2)] == [
        (40, False),
        (0, False),
    ]
    resumed, expected = run(kept + bad + later), run(kept + later, "clean")
    with SessionStore(tmp_path / "state") as store:
        for counter in resumed, restored(model, store):
            assert counter.learned == 60 and not wrong_counts(counter.counts, expected.counts)


@pytest.mark.parametrize("stored", [False, True], ids=["before the write", "after the write"])
def test_a_batch_that_fails_and_is_sent_again_counts_once(run, model, tmp_path, monkeypatch, stored):
    async def send():
        sent = (engine.submit(json.dumps(one).encode()) for one in events)
        return await asyncio.gather(*sent, return_exceptions=True)

    def fail(*changes):
        if stored:
            save(*changes)
        raise UserError("The disk failed.")

    events = shoppers(range(6))
    with VisitorStore(tmp_path / "served") as store:
        engine, save = Embedded(Service(model, Settings(), device="cpu"), store, MessageReader()), store.save
        monkeypatch.setattr(store, "save", fail)
        assert all(isinstance(one, UserError) for one in asyncio.run(send()))
        monkeypatch.undo()
        assert all(isinstance(one, bytes) for _ in range(2) for one in asyncio.run(send()))
        counter = restored(model, store)
    assert counter.learned == 24 and not wrong_counts(counter.counts, run(events).counts)


def test_the_journal_keeps_its_newest_entries_within_both_limits(tmp_path, monkeypatch):
    with SessionStore(tmp_path) as store:
        for number in range(5):
            monkeypatch.setattr(journal, "now", lambda number=number: now() - (4 - number) * DAY)
            store.save({}, store.journal.adding(bytes([number]) * 300_000))
        for days, left in (30, [2, 3, 4]), (2, [3, 4]):
            monkeypatch.setattr(journal, "now", lambda: now() + 1)
            store.journal.trim(days, megabytes=1)
            assert [entry.value[0] for entry in store.journal.entries()] == left
