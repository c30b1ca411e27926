"""What `serve --record` keeps, and how it leaves again."""

import asyncio
import json
import resource
import secrets
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from facetstream.cli.inputs import load_events
from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.web import RecordingSettings
from facetstream.serving.recorder import Recorder, recorder_of
from facetstream.sources.messages import MessageReader
from facetstream.state.deletion import Deletion
from facetstream.state.recording import Recording
from facetstream.state.store import SessionStore
from tests.kafka import eventually
from tests.serving.variants import START, event, parsed
from tests.state.traces import traces
from tests.web.client import facetstream, process


@pytest.fixture
def recording(tmp_path):
    (recording := Recording(tmp_path / "recorded")).create()
    return recording


def lines(folder):
    return [line for file in Recording.files_in(folder) for line in file.read_bytes().splitlines()]


def sessions(folder):
    return [json.loads(line)["session_id"] for line in lines(folder)]


def track(visitor, number):
    message = {"messageId": f"m{number}", "anonymousId": visitor, "timestamp": START + number * 1000}
    return message | {"event": "Product Viewed", "properties": {"product_id": "p1001"}}


def test_each_event_and_answer_is_recorded_once_for_the_owner_alone(serve, tmp_path):
    recording = Recording(tmp_path / "new")
    client = serve(record=recording.path)
    search = event("a", 2, type="search", item_id=None, item_ids=["p1001"], filters={"color": "Red"})
    sent = [event("a", 1), search, event("a", 3, type="purchase", amount=9.5, order_id="o1")]
    with ThreadPoolExecutor(3) as clients:
        replies = [max(reply.body for reply in clients.map(client.post, [one] * 3)) for one in sent]
    assert client.post({"type": "view"}).status == 422
    assert lines(recording.answers) == replies[:2] and len(lines(recording.events)) == 3
    (tmp_path / "sent.jsonl").write_text("\n".join(map(json.dumps, sent)))
    assert load_events([recording.path]).frame.equals(load_events([tmp_path / "sent.jsonl"]).frame)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [recording.path, *recording.path.rglob("*")]}
    assert modes == {0o600, 0o700}


def test_a_trackers_events_are_read_back_beside_its_own_log_and_leave_with_their_visitor(
    serve, recording, tmp_path
):
    client, visitor = serve(reader=MessageReader("segment"), record=recording.path), secrets.token_hex(12)
    names = [client.post(track(who, 5)).json["session_id"] for who in (visitor, "other")]
    (earlier := tmp_path / "earlier.jsonl").write_text(json.dumps(track("old", 1)))
    log = load_events([recording.path, earlier], "segment").frame
    assert log["session_id"].to_list() == [f"old:{START + 1000}", *names]
    assert client.delete("visitors", visitor).status == 200
    eventually(lambda: not traces(recording.path, visitor), 30)
    client.post(track("other", 6))
    assert sessions(recording.events) == sessions(recording.answers) == [names[1]] * 2


def test_after_a_kill_the_folder_is_read_and_deletions_reach_it(model, recording, tmp_path):
    state, gone, waiting = tmp_path / "state", secrets.token_hex(12), secrets.token_hex(12)
    options = "--model", model, "--state", state, "--record", recording.path, "--set", "holdout.share=0.5"
    with process(tmp_path / "log", "serve", *options) as client:
        for name in [*map(str, range(20)), gone, waiting]:
            client.post(event(name, 1))
        client.process.send_signal(signal.SIGSTOP)
        assert "is deleted" in facetstream("session", "delete", waiting, "--state", state)
    for folder in recording.folders:
        with Recording.files_in(folder)[-1].open("a") as file:
            file.write(f'{{"session_id":"{gone}')
    compared = json.loads(facetstream("compare", "--events", recording.path, "--json"))
    assert sum(compared["sessions"].values()) == 22
    facetstream("session", "delete", gone, "--state", state)
    assert not traces(recording.path, gone, waiting)
    assert sessions(recording.events) == sessions(recording.answers) == list(map(str, range(20)))


def test_a_deletion_reaches_an_expired_session_and_spares_what_its_id_sends_later(recording, tmp_path):
    with SessionStore(tmp_path / "state") as store:
        with recorder_of(store, recording.path, RecordingSettings()) as recorder:
            recorder.add([parsed('a "b"', 1), parsed("c", 2), parsed("d", 3)], [])
            store.delete(Deletion('a "b"'))
            recorder.add([parsed('a "b"', 4)], [])
        assert sessions(recording.events) == ["c", "d", 'a "b"']
        with recorder_of(store, None, RecordingSettings()) as switched_off:
            switched_off.add([parsed("e", 5)], [])
            store.delete(Deletion("c"))
    assert "is deleted" in facetstream("session", "delete", "d", "--state", tmp_path / "state")
    assert [json.loads(line)["event_id"] for line in lines(recording.events)] == ["e4"]


def test_the_oldest_parts_go_by_age_and_size_but_not_under_a_reader(recording):
    (ancient := recording.events / "20200101T000000.000000Z.jsonl").write_text('{"cut')
    recorder = Recorder(recording, RecordingSettings(kept_megabytes=1))
    assert ancient.read_text() == ""
    with recording.reading():
        asyncio.run(recorder._tidy())
    assert ancient.exists()
    asyncio.run(Recorder(recording, RecordingSettings())._tidy())
    assert not ancient.exists()
    for number in range(200):
        recorder.add([parsed(f"s{number}", 1)], [b"x" * 10_000])
    asyncio.run(recorder._tidy())
    kept = sessions(recording.events)
    assert 0.9 * 2**20 < sum(recording.parts().values()) <= 2**20
    assert kept == [f"s{number}" for number in range(200 - len(kept), 200)]


def test_a_disk_that_fills_up_loses_whole_lines_and_stops_nothing(recording, caplog):
    recorder, limits = Recorder(recording, RecordingSettings()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        for number in range(4):
            recorder.add([parsed("a", number)], [b"x" * 40_000])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    recorder.add([parsed("a", 4)], [b"last"])
    assert list(map(len, lines(recording.answers))) == [40_000, 40_000, 4]
    assert caplog.text.count("not recorded") == 1


def test_a_folder_with_other_files_or_another_writer_is_refused(recording, tmp_path):
    with SessionStore(tmp_path / "state") as store, recording.writing():
        for folder, reason in (tmp_path, "other files"), (recording.path, "Another process"):
            with pytest.raises(UserError, match=reason), recorder_of(store, folder, RecordingSettings()):
                pass
    with pytest.raises(UserError, match="no events yet"):
        load_events([recording.path])
