"""Deleting and looking up by id, through every interface."""

import json
import secrets
import signal
import subprocess

import pytest

from facetstream.sources.messages import IDLE, MessageReader
from facetstream.state.inspection import StateReader
from tests.kafka import administer, answers, eventually, produce
from tests.serving.variants import START, event
from tests.state.traces import traces
from tests.web.client import FACETSTREAM, facetstream, process


def track(visitor, number, **fields):
    message = {"messageId": f"m{number}", "anonymousId": visitor, "timestamp": START + number * 2 * IDLE}
    return message | {"event": "Product Viewed", "properties": {"product_id": "p1001"}} | fields


def recent(client):
    return client.request("/api/status").json["sessions"]


@pytest.mark.parametrize(("given", "stored"), [("5863.0", "5863"), ("abc ", "abc"), ("jose\u0301", "josé")])
def test_an_id_is_looked_up_as_it_was_stored(serve, given, stored):
    client = serve()
    assert client.post(event(given, 1)).body == client.latest(given).body
    shown = facetstream("session", "show", given, "--state", client.state, "--json")
    assert json.loads(shown)["session_id"] == stored
    assert client.delete("sessions", given).json == {"session_id": stored, "deleted": True, "pending": False}
    assert (client.latest(stored).status, client.delete("sessions", stored).status) == (404, 404)
    client.post(event(given, 1))
    assert "is deleted" in facetstream("session", "delete", given, "--state", client.state)
    assert client.latest(stored).status == 404 and recent(client) == []


@pytest.mark.parametrize("way", ["HTTP", "command"])
def test_a_server_forgets_a_visitor(serve, way):
    client, visitor = serve(reader=MessageReader("segment")), secrets.token_hex(12)
    messages = [track(visitor, 1), track(visitor, 2), track(visitor, 3, context={"sessionId": 17})]
    names = [client.post(message).json["session_id"] for message in [*messages, track("other", 1)]]
    assert len(set(names)) == 4 and traces(client.state, visitor)
    assert client.delete("sessions", visitor).json["deleted"] is False
    if way == "HTTP":
        outcome = client.delete("visitors", visitor).json
    else:
        outcome = json.loads(
            facetstream("session", "delete", "--visitor", visitor, "--state", client.state, "--json")
        )
    assert outcome == {"visitor_id": visitor, "deleted": True, "pending": False}
    assert [client.latest(name).status for name in names] == [404, 404, 404, 200]
    assert recent(client) == names[-1:] and client.delete("visitors", visitor).status == 404
    eventually(lambda: not traces(client.state, visitor), 30)


def test_the_command_says_when_nothing_has_the_id(serve):
    (client := serve()).post(event("a", 1))
    command = [FACETSTREAM, "session", "delete", "--state", client.state, "--json"]
    for name, arguments in ("session_id", ["b"]), ("visitor_id", ["--visitor", "b"]):
        done = subprocess.run([*command, *arguments], capture_output=True, text=True)
        assert done.returncode == 1 and "nothing is deleted" in done.stderr
        assert json.loads(done.stdout) == {name: "b", "deleted": False, "pending": False}
    assert "Give either" in facetstream(*command[1:], "a", "--visitor", "a", status=1)
    assert "longer than" in facetstream(*command[1:], "a" * 300, status=1)
    assert client.delete("sessions", "a" * 300).status == 404 and client.latest("a").status == 200


def test_workers_forget_a_visitor_while_they_run_and_when_they_are_stopped(cluster, model, tmp_path):
    source, (first, second) = f"{cluster.prefix}-clicks", (secrets.token_hex(12) for _ in range(2))
    administer(cluster, lambda topics: topics.create(source, 1))
    place = "--broker", cluster.address, "--prefix", cluster.prefix
    options = *place, "--model", model, "--state", (state := tmp_path / "state"), "--source", source
    with process(tmp_path / "log", "worker", *options, "--format", "segment") as worker:
        messages = [track(visitor, number) for visitor in (first, second, "other") for number in (1, 2)]
        produce(cluster, [(None, json.dumps(message).encode()) for message in messages], source)
        names = set(answers(cluster, 6))
        eventually(lambda: traces(state, first))
        assert worker.delete("visitors", first).json == {
            "visitor_id": first,
            "deleted": True,
            "pending": False,
        }
        assert set(recent(worker)) == {name for name in names if not name.startswith(first)}
        assert {worker.latest(name).status for name in names if name.startswith(first)} == {404}
        eventually(lambda: not traces(state, first))
        # Only now, since any request starts a rewrite, and the next waits in proportion to how long it took.
        assert worker.delete("sessions", second).status == 404
        worker.process.send_signal(signal.SIGTERM)
        assert worker.process.wait(60) == 0
    assert traces(state, second)
    assert "is deleted" in facetstream("session", "delete", "--visitor", second, "--state", state)
    assert not traces(state, first, second)
    listed = [line.split("\t")[0] for line in facetstream("session", "list", *place).splitlines()]
    assert listed == sorted(name for name, _ in StateReader(state).sessions()) and len(listed) == 2
