import random
import secrets

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetstream.schemas.errors import UserError
from facetstream.schemas.text import MAX_ID, optional_id
from facetstream.sources.events.visits import session_of
from facetstream.state import database
from facetstream.state.codec import VISIT
from facetstream.state.deletion import Deletion
from facetstream.state.inspection import StateReader
from facetstream.state.session import DAY, Session, now
from facetstream.state.store import SessionStore, delete_from_folder
from tests.kafka import START, eventually
from tests.state.traces import traces

TEXT = st.text("e\u0301\xa0\0 :.05", max_size=8)


def fill(folder, seed=0):
    """A store with a session in tables, the manifest and the log. Its id is the first key of a table."""
    name, event_id, chance = f"!{secrets.token_hex(12)}", secrets.token_hex(12), random.Random(seed)
    store = SessionStore(folder)
    for _ in range(chance.randint(2, 7)):
        others = {f"s{chance.randrange(900)}": Session(1, [["e", 1, "view", "p"]]) for _ in range(200)}
        store.save(others | {name: Session(1, [[event_id, 1, "view", "p"]]), "kept": Session(1)})
        store.close()
        store = SessionStore(folder)
    store.save({name: Session(2, [[event_id, 1, "view", "p"]])})
    found = " ".join(traces(folder, name))
    assert all(kind in found for kind in ("MANIFEST", ".sst", ".log")) and traces(folder, event_id)
    return store, name, event_id


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("writer", ["stopped", "stops next", "runs"])
def test_the_bytes_of_a_deleted_session_leave_every_file(tmp_path, writer, seed):
    store, name, event_id = fill(tmp_path, seed)
    others = [one for one in StateReader(tmp_path).sessions() if one[0] != name]
    if writer == "stopped":
        store.close()
    assert delete_from_folder(tmp_path, Deletion(name))
    if writer == "stops next":
        store.close()
    if writer == "runs":
        eventually(lambda: store.expire(DAY) and not traces(tmp_path, name, event_id), 30)
        store.close()
    assert not traces(tmp_path, name, event_id) and list(StateReader(tmp_path).sessions()) == others


def test_what_has_expired_leaves_the_files_within_a_day(tmp_path, monkeypatch):
    store, name, event_id = fill(tmp_path)
    with store:
        eventually(lambda: store.expire(1) and not StateReader(tmp_path).get(name))
        monkeypatch.setattr(database, "now", lambda: now() + DAY)
        eventually(lambda: store.expire(DAY) and not traces(tmp_path, name, event_id), 30)


def test_an_erasure_that_failed_is_no_success(tmp_path, monkeypatch):
    store, name, event_id = fill(tmp_path)
    store.close()
    with monkeypatch.context() as patch:
        patch.setattr(database.Rdict, "compact_range", lambda *_: None)
        with pytest.raises(UserError, match="could not be rewritten"):
            delete_from_folder(tmp_path, Deletion(name))
    SessionStore(tmp_path).close()
    assert not traces(tmp_path, name, event_id)


@settings(derandomize=True)
@given(TEXT)
def test_an_id_as_it_is_stored_names_itself(text):
    assert optional_id(stored := optional_id(text)) == stored


@settings(derandomize=True)
@given(*[st.builds(str.__add__, st.sampled_from(["a", "a" * 240]), TEXT)] * 2)
def test_a_visitors_deletion_covers_their_own_sessions_only(visitor, other):
    deletion = Deletion(visitor, visitor=True)
    assert Deletion.of_key(deletion.key) == deletion
    for who in visitor, other:
        name = session_of(who, START, {})
        assert len(name) <= MAX_ID
        for key in name.encode(), f"{who}:17".encode(), VISIT + who.encode():
            assert deletion.covers(key) == (who == visitor)
            assert who != visitor or any(start <= key < end for start, end in deletion.key_ranges())
