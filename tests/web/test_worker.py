"""`worker --http` on a real broker."""

import json
import shutil
import signal
from contextlib import ExitStack

from facetstream.operations.promotion import promote
from facetstream.streams.broker import free_port
from tests.kafka import answers, eventually, produce
from tests.serving.variants import event, every_page, offered, variant
from tests.web.client import process


def settled(worker, session_id, page=None):
    return eventually(lambda: (reply := worker.latest(session_id, page)).status != 503 and reply)


def test_any_worker_answers_for_any_session_and_takes_up_a_new_model(cluster, model, tmp_path):
    shutil.copytree(model, served := tmp_path / "model")
    options = "--model", served, "--broker", cluster.address, "--prefix", cluster.prefix
    with ExitStack() as stack:
        workers = [
            stack.enter_context(
                process(tmp_path / f"{name}.log", "worker", *options, "--state", tmp_path / name)
            )
            for name in "ab"
        ]
        names = []

        def both_have_work():
            names.extend(more := [f"s{len(names) + n}" for n in range(8)])
            produce(cluster, [(name.encode(), json.dumps(event(name, 1)).encode()) for name in more])
            answers(cluster, len(names))
            return all(worker.metric("facetstream_events_total") for worker in workers)

        eventually(both_have_work)
        published = answers(cluster)
        for worker in workers:
            for name in names[-8:]:
                latest = settled(worker, name).json
                assert (latest["id"], offered(latest)) == (
                    published[name][0]["id"],
                    offered(published[name][0]),
                )
            assert settled(worker, "nobody").status == 404
            assert len(settled(worker, "nobody", "home").json["picks"]) == 10
            assert worker.post(event("s", 1)).status == 404

        for count, (page, sent) in enumerate(every_page("tour").items(), len(names) + 1):
            produce(cluster, [(b"tour", json.dumps(sent).encode())])
            answer = answers(cluster, count)["tour"][-1]
            assert [settled(worker, "tour", page).json for worker in workers] == [answer] * 2

        def both():
            return [settled(worker, "s0").json for worker in workers]

        new = variant(model, tmp_path / "new")
        withdrawn = [f"p{number}" for number in range(1002, 1362, 2)]
        produce(cluster, [(item_id.encode(), None) for item_id in withdrawn], cluster.catalog)
        eventually(lambda: [set(offered(one)) & set(withdrawn) for one in both()] == [set(), set()])
        version = promote(new, served)
        eventually(lambda: [one["model_version"] for one in both()] == [version] * 2)
        produce(cluster, [(b"s0", json.dumps(event("s0", 3)).encode())])
        last = eventually(lambda: [one for one in answers(cluster)["s0"] if one["sequence"] == 2])[0]
        assert last["model_version"] == version and offered(last) and not set(offered(last)) & set(withdrawn)

        for worker in workers:
            worker.process.send_signal(signal.SIGTERM)
            assert worker.process.wait(60) == 0
    assert not any("exception" in json.loads(line) for line in (tmp_path / "a.log").read_text().splitlines())


def test_a_worker_without_kafka_is_alive_but_not_ready(model, tmp_path):
    options = "--model", model, "--state", tmp_path / "state", "--broker", f"127.0.0.1:{free_port()}"
    with process(tmp_path / "log", "worker", *options) as worker:
        statuses = (
            worker.request("/healthz").status,
            worker.request("/readyz").status,
            worker.latest("s").status,
        )
        assert statuses == (200, 503, 503) and worker.metric("facetstream_ready") == 0
