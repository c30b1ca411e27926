import json
import resource
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from facetstream.recommender import Recommender
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from facetstream.state.deletion import Deletion
from facetstream.state.session import Session
from facetstream.state.store import delete_from_folder
from tests.kafka import eventually
from tests.serving.variants import FROZEN, START, event, every_page, offered
from tests.web.client import facetstream, process


def test_concurrent_shoppers_get_the_answers_of_the_step(serve, model, shop):
    client, recommender = serve(FROZEN), Recommender.load(model, Settings(**FROZEN))
    sessions = [
        events_of(one) for one in read_events([shop.test_events]).frame.partition_by("session_id")[:24]
    ]

    def visit(events):
        return [client.request("/events", one.model_dump_json(exclude_none=True)) for one in events]

    with ThreadPoolExecutor(8) as pool:
        for events, replies in zip(sessions, pool.map(visit, sessions), strict=True):
            expected = recommender.step(events, [Session()] * len(events)).json()
            assert [reply.status for reply in replies] == [200 if one else 204 for one in expected]
            for reply, answer in zip(replies, expected, strict=True):
                assert not answer or offered(reply.json) == offered(json.loads(answer))
            last = [reply.json for reply in replies if reply.body and reply.json["pivot"]][-1]
            latest = client.latest(events[0].session_id).json
            assert (latest["id"], latest["sequence"]) == (last["id"], last["sequence"])
            assert offered(latest) == offered(last) or events[-1].type != "view"
    assert client.metric("facetstream_events_total") == sum(map(len, sessions))


def test_each_page_can_be_read_as_it_was_answered(serve):
    client = serve()
    for page, sent in every_page("s").items():
        posted = client.post(sent)
        assert posted.json["page"] == page and client.latest("s", page).body == posted.body
        assert client.metric("facetstream_pages_total", page=page) == 1
    assert client.latest("s").body == client.latest("s", "product").body
    assert client.request("/api/status").json["totals"]["views"] == 1
    wrong = client.latest("s", "checkout")
    assert wrong.status == 422 and "'results'" in wrong.json["detail"]


def test_the_cart_and_home_are_read_as_the_session_stands(serve):
    client = serve()
    first_visit = client.latest("s", "home").json
    assert (len(first_visit["picks"]), first_visit["sequence"]) == (10, 0)
    assert [client.latest("s", page).status for page in ("product", "results", "cart")] == [404] * 3

    favourite = first_visit["picks"][0]["item_id"]
    client.post(event("s", 1, type="cart", item_id=favourite))
    assert client.request("/api/status").json["sessions"] == ["s"]
    assert client.post(event("s", 2, type="purchase", item_id=favourite)).status == 204
    assert favourite not in [one["item_id"] for one in client.latest("s", "home").json["picks"]]
    assert client.latest("s", "cart").json["sequence"] == 2
    assert client.latest("s", "results").json["detail"] == "The session has no search."


@pytest.mark.parametrize("session_id", ["a/b/recommendation", "<b>ö?#%2F", "..", "a\nb"])
def test_any_session_id_can_be_read(serve, session_id):
    client = serve()
    assert client.latest(session_id).status == 404
    assert client.post(event(session_id, 1)).body == client.latest(session_id).body


def test_a_bad_event_is_refused_with_its_reason_and_counted(serve):
    client = serve()
    bodies = {
        "": "JSON",
        "[" * 5000: "nested",
        b"\xff": "JSON",
        json.dumps(event("s", 1, type="wish")): "not a view",
        json.dumps(event("s", 1, timestamp="soon")): "timestamp",
        json.dumps(event("s" * 300, 1)): "session_id",
    }
    for body, reason in bodies.items():
        reply = client.request("/events", body)
        assert reply.status == 422 and reason in reply.json["detail"]
    assert client.metric("facetstream_dead_letters_total", kind="invalid") == len(bodies)
    assert client.post(event("s", 1)).json["sequence"] == 1


def test_the_live_hit_rate_and_fallbacks(serve):
    client = serve()
    first = client.post(event("s", 1)).json
    second = client.post(event("s", 2, item_id=offered(first)[0])).json
    client.post(event("s", 3, item_id=second["pivot"]))  # Reloading a page is no miss.
    client.post(event("s", 4, item_id="unheard-of"))
    counts = [
        client.metric(f"facetstream_{name}_total") for name in ("sampled_views", "sampled_hits", "fallbacks")
    ]
    assert counts == [2, 1, 1]


def test_idle_and_deleted_sessions_are_gone(serve):
    brief, lasting = serve(ttl=200), serve()
    for client in brief, lasting:
        client.post(event("s", 1))
    eventually(lambda: brief.latest("s").status == 404)
    assert lasting.latest("s").status == 200
    delete_from_folder(lasting.state, Deletion("s"))
    assert lasting.latest("s").status == 404


def test_the_catalogue_file_is_live(serve, shop, tmp_path):
    shutil.copy(shop.catalog, file := tmp_path / "catalog.csv")
    client = serve(catalog=file)
    gone = offered(client.post(event("s", 1)).json)[0]
    products = pl.read_csv(file)
    products.filter(pl.col("item_id") != gone).write_csv(file)
    eventually(lambda: gone not in offered(client.latest("s").json))
    served = client.latest("s").body
    products.head(10).write_csv(file)
    eventually(lambda: client.metric("facetstream_reload_refused"))
    assert client.latest("s").body == served


def test_answered_events_survive_kill_9_in_a_trackers_format(model, tmp_path):
    def track(number, name="Product Viewed"):
        message = {"messageId": f"m{number}", "anonymousId": "v", "timestamp": START + number * 1000}
        return message | {"event": name, "properties": {"product_id": f"p100{number}"}}

    log = tmp_path / "log"
    command = "serve", "--model", model, "--state", tmp_path / "state", "--format", "segment"
    with process(log, *command) as client:
        before = [client.post(track(number)).json for number in (1, 2)]
        assert client.post(track(3, "Newsletter Opened")).status == 204
    with process(log, *command) as client:
        assert client.post(track(2)).json == before[1]
        after = client.post(track(4)).json
        assert (after["session_id"], after["sequence"]) == (before[0]["session_id"], 3)
        client.process.send_signal(signal.SIGTERM)
        assert client.process.wait(60) == 0
    assert [json.loads(line)["level"] for line in log.read_text().splitlines()] == ["INFO"]


def test_an_open_address_is_refused_without_a_token(model, tmp_path):
    for command in ["serve"], ["worker", "--broker", "127.0.0.1:1"]:
        error = facetstream(*command, "--model", model, "--state", tmp_path, "--http", "0.0.0.0:0", status=1)
        assert "FACETSTREAM_HTTP_TOKEN" in error


def test_a_server_is_unready_while_its_disk_fails_and_recovers_by_itself(model, tmp_path):
    def limit_files(size):
        resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with process(tmp_path / "log", "serve", "--model", model, "--state", tmp_path / "state") as client:
        first = client.post(event("s", 1))
        limit_files(0)
        assert [client.post(event("s", 2)).status, client.request("/readyz").status] == [503, 503]
        assert client.latest("s").body == first.body and client.metric("facetstream_ready") == 0
        limit_files(resource.RLIM_INFINITY)
        eventually(lambda: client.request("/readyz").status == 200)
        assert client.post(event("s", 2)).json["sequence"] == 2
