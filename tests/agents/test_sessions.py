"""Sessions through handovers, restores, deletion and expiry."""

import shutil
import time

import orjson
import pytest

from facetstream.schemas.errors import UserError
from facetstream.state.codec import FORMAT
from facetstream.state.deletion import Deletion
from facetstream.state.inspection import StateReader
from facetstream.state.store import SessionStore
from facetstream.streams.cluster import run
from facetstream.streams.deleting import delete
from facetstream.streams.sessions import all_sessions, find_session
from tests.kafka import answers, eventually, produce, records, sequences, view

IDS = [f"s{n}" for n in range(20)]


def stored(running):
    return {id for id, _ in StateReader(running.state).sessions()}


def logged(cluster):
    return {id for id, _ in run(all_sessions(cluster))}


def test_workers_join_and_leave_without_a_repeat_and_answer_for_each_other(cluster, start):
    first = start("first").ready()
    produce(cluster, [view(id, 1) for id in IDS])
    second = start("second").ready()
    produce(cluster, [view(id, 2) for id in IDS])
    answers(cluster, 40)
    eventually(lambda: stored(first) | stored(second) == set(IDS) and not stored(first) & stored(second))
    assert stored(first) and stored(second)
    assert {running.lookup(id).sequence for id in IDS for running in (first, second)} == {2}
    assert first.lookup("nobody") is None
    produce(cluster, [view(id, 3) for id in IDS])
    first.stop()
    assert sequences(cluster, 60) == {id: [1, 2, 3] for id in IDS}


@pytest.mark.parametrize("harm", ["wipe", "garble", "remove tables"])
def test_a_ruined_folder_is_rebuilt_from_the_changelog(cluster, start, harm):
    produce(cluster, [view(id, 1) for id in IDS])
    running = start()
    answers(cluster, 20)
    running.stop()
    for path in [path for path in running.state.rglob("*") if path.is_file()]:
        if harm == "garble":
            path.write_bytes(bytes(reversed(path.read_bytes())))
        elif harm == "wipe" or path.suffix == ".sst":
            path.unlink()
    produce(cluster, [view(id, 2) for id in IDS])
    start()
    assert sequences(cluster, 40) == {id: [1, 2] for id in IDS}


def test_a_deleted_session_stays_gone_after_any_restore(cluster, start):
    produce(cluster, [view("gone", 1), view("kept", 2)])
    running = start()
    answers(cluster, 2)
    running.stop()
    shutil.copytree(running.state, running.state.with_name("backup"))
    running = start().ready()
    assert [run(delete(cluster, Deletion("gone"))) for _ in range(2)] == [(True, False), (False, False)]
    assert stored(running) == logged(cluster) == {"kept"}
    assert run(find_session(cluster, "gone")) is None
    running.stop()
    for name in "backup", "empty":
        running = start(name).ready()
        assert stored(running) == {"kept"}
        running.stop()
    produce(cluster, [view("gone", 3)])
    start()
    assert answers(cluster, 3)["gone"][-1]["history"] == ["p3"]


def test_a_deletion_with_no_worker_also_covers_events_that_wait(cluster, start):
    produce(cluster, [view("a", 1)])
    running = start()
    answers(cluster, 1)
    running.stop()
    assert run(find_session(cluster, "a"))[0].sequence == 1
    produce(cluster, [view("a", 2), view("v:1", 2)])
    for deletion in Deletion("a"), Deletion("v", visitor=True):
        assert [run(delete(cluster, deletion)) for _ in range(2)] == [(True, True), (False, True)]
    assert logged(cluster) == set()
    produce(cluster, [view("a", 3)])
    start()
    assert answers(cluster, 4)["a"][-1]["history"] == ["p3"]
    eventually(lambda: logged(cluster) == {"a"})


def test_idle_sessions_expire_whatever_their_dates(cluster, start):
    dates = {"past": "1970-01-01T00:00:01Z", "future": "2999-01-01T00:00:00Z", "idle": "2025-06-01T00:00:00Z"}
    running = start(session_ttl=4000).ready()
    produce(cluster, [view("busy", 0)] + [view(id, 1, timestamp=date) for id, date in dates.items()])
    count = 1
    while count < 3 or stored(running) != {"busy"}:
        produce(cluster, [view("busy", count)])
        count += 1
        assert count < 300
        time.sleep(0.3)
    assert logged(cluster) == {"busy"}
    assert sequences(cluster, count + 3)["busy"] == list(range(1, count + 1))
    assert {record.key for record in records(cluster, cluster.changelog) if record.value is None} == {
        id.encode() for id in dates
    }


def test_a_newer_changelog_is_refused(cluster, start):
    start().ready().stop()
    produce(
        cluster, [(b"\xffposition", orjson.dumps({"format": FORMAT + 1}))], cluster.changelog, partition=0
    )
    assert "Upgrade facetstream" in str(start().failure())


def test_workers_and_embedded_stores_refuse_each_others_folders(start, tmp_path):
    SessionStore(tmp_path / "embedded").close()
    assert "another --state" in str(start("embedded").failure())
    running = start().ready()
    assert "in use" in str(start().failure())
    running.stop()
    with pytest.raises(UserError, match="Kafka worker"):
        SessionStore(running.state)
