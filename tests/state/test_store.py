import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from facetstream.schemas.errors import UserError
from facetstream.state.codec import decode, decode_visit, encode, encode_visit
from facetstream.state.deletion import Deletion
from facetstream.state.inspection import StateReader
from facetstream.state.partition import POSITION, Partition, Position
from facetstream.state.session import DAY, Session
from facetstream.state.store import SessionStore, delete_from_folder
from facetstream.state.visit import Visit


def session(*items):
    return Session(len(items), [[None, time, "view", item] for time, item in enumerate(items)])


def test_what_was_saved_survives_kill_9(tmp_path):
    script = """
import os, pathlib, sys
from facetstream.state.store import SessionStore
store = SessionStore(pathlib.Path(sys.argv[1]))
sessions = store.load(["größe"])
sessions["größe"].add([None, 0, "view", "p"], 1)
store.save(sessions)
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -9
    with SessionStore(tmp_path) as store:
        assert store.load(["größe", "new"]) == {"größe": session("p"), "new": Session()}


def test_a_folder_has_one_writer_and_any_readers(tmp_path):
    with SessionStore(tmp_path / "state") as store:
        store.save({"a": session("p"), "b": session("p", "q")})
        with pytest.raises(UserError, match="in use"):
            SessionStore(tmp_path / "state")
        assert dict(StateReader(tmp_path / "state").sessions()) == {"a": session("p"), "b": session("p", "q")}
    assert (tmp_path / "state").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("beside_writer", [True, False])
def test_a_deleted_session_is_gone_at_once_and_for_good(tmp_path, beside_writer):
    store = SessionStore(tmp_path)
    store.save({"a": session("p"), "b": session("q")})
    if not beside_writer:
        store.close()
    assert [delete_from_folder(tmp_path, Deletion("a")) for _ in range(2)] == [True, False]
    assert StateReader(tmp_path).get("a") is None
    assert [id for id, _ in StateReader(tmp_path).sessions()] == ["b"]
    with store if beside_writer else SessionStore(tmp_path) as store:
        assert store.load(["a"]) == {"a": Session()}
        store.save({"a": session("new")})
    assert StateReader(tmp_path).get("a") == session("new")


def test_expiry_frees_the_idle_a_few_at_a_time(tmp_path):
    with SessionStore(tmp_path) as store:
        store.save({f"s{n}": session("p") for n in range(25)})
        assert [store.expire(DAY, limit=10) for _ in range(3)] == [False, False, True]
        assert len(list(StateReader(tmp_path).sessions())) == 25
        time.sleep(0.01)
        store.expire(1, limit=10)
        assert len(list(StateReader(tmp_path).sessions())) == 15


def test_newer_and_damaged_state_is_refused(tmp_path):
    with SessionStore(tmp_path) as store:
        store.save({"a": session("p")})
    [table] = tmp_path.rglob("*.sst")
    table.write_bytes(bytes(table.stat().st_size))
    for opening in lambda: SessionStore(tmp_path).load(["a"]), lambda: StateReader(tmp_path).get("a"):
        with pytest.raises(UserError, match="damaged"):
            opening()
    for manifest, message in ('{"format": 3}', "Upgrade facetstream"), ("{", "damaged"), ("[]", "damaged"):
        (tmp_path / "state.json").write_text(manifest)
        for opening in SessionStore, StateReader:
            with pytest.raises(UserError, match=message):
                opening(tmp_path)
    with pytest.raises(UserError, match="Upgrade facetstream"):
        decode(b"\3" + encode(session("p"), 0)[1:])


def test_a_store_that_lost_its_index_is_refused_rather_than_started_empty(tmp_path):
    with SessionStore(tmp_path) as store:
        store.save({"a": session("p")})
    next(tmp_path.rglob("CURRENT")).unlink()
    with pytest.raises(UserError, match="damaged"):
        SessionStore(tmp_path)


def test_a_hole_that_rocksdb_overlooks_is_refused(tmp_path):
    with SessionStore(tmp_path / "live") as store:
        store.save({"first": session("p")})
        [manifest] = store.folder.path.rglob("MANIFEST-*")
        earlier = manifest.read_bytes()
        [log] = store.folder.path.rglob("*.log")
        store._database.flush()
        while log.exists():
            time.sleep(0.01)
        store.save({"second": session("p")})
        copy = shutil.copytree(store.folder.path, tmp_path / "copy")
    next(copy.rglob("MANIFEST-*")).write_bytes(earlier)
    with pytest.raises(UserError, match="writes are missing"):
        SessionStore(copy)


def test_a_store_opens_after_more_writes_than_it_keeps_count_of(tmp_path):
    with SessionStore(tmp_path) as store:
        for number in range(9000):
            store.save({"a": session(str(number))})
    with SessionStore(tmp_path) as store:
        assert store.load(["a"]) == {"a": session("8999")}


def test_a_stored_sample_of_format_1_is_read(tmp_path):
    """A worker's folder, whose database holds the changelog's records as they are."""
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "state")
    entries = [["e1", 1750000000000, "view", "quay-shirt"], [None, 1750000001000, "search", None]]
    assert dict(StateReader(folder).sessions()) == {"größe:1": Session(2, entries)}
    partition = Partition(folder / "sessions" / "0", "c" * 32, max_age=10**15)
    with closing(partition.database):
        assert partition.peek(["größe:1".encode()])["größe:1".encode()].applied == 41
        assert Position.decode(partition.stored(POSITION)) == Position("e" * 32, 42, 0, {"a:0": 7}, format=1)
        assert partition.copy.next == 3


def test_a_visit_of_format_1_is_read():
    stored = bytes.fromhex("01010000000000000029000000000000000700000000000000") + b"[[1000,2000]]"
    assert decode_visit(stored) == Visit([1000, 2000], applied=41)
    assert decode_visit(encode_visit(decode_visit(stored), 7)) == decode_visit(stored)
