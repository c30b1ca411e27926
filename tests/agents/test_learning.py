"""Workers with a real model, which learn from each other through the lessons topic."""

import json
import shutil

import orjson
import pytest
from aiokafka.protocol.admin import CreateAclsRequest

from benchmarks.faults.counts import read_afresh, wrong_counts
from facetstream.schemas.event import Event
from facetstream.schemas.settings import Settings
from facetstream.schemas.times import iso
from facetstream.serving.service import Service
from facetstream.state.session import DAY, Session
from facetstream.streams.cluster import Cluster, run
from tests.agents.test_logins import ALLOW, PREFIXED, RIGHTS, TOPIC
from tests.kafka import PASSWORD, administer, answers, eventually, produce, records
from tests.serving.variants import AFTER_TRAINING, FROZEN, shoppers, variant
from tests.web.client import facetstream

LITERAL, DENY = 3, 2


@pytest.fixture
def learning(start, model):
    return lambda name="state", settings={}, **options: start(
        name, service=Service(model, Settings(**settings), device="cpu"), **options
    )


def send(cluster, events):
    produce(cluster, [(one["session_id"].encode(), orjson.dumps(one)) for one in events])


def taught(model, events):
    """The counter of one process that has had those events."""
    service, sessions = Service(model, Settings(), device="cpu"), {}
    own = [sessions.setdefault(one["session_id"], Session()) for one in events]
    service.step([Event(**one) for one in events], own, learn=True)
    assert service.recommender.counter.learned == len(events)
    return service.recommender.counter


def has(service, expected):
    counter = service.recommender.counter
    return counter.learned == expected.learned and not wrong_counts(counter.counts, expected.counts)


def test_workers_share_their_counts_and_keep_them_through_a_wipe_a_swap_and_repeats(
    cluster, learning, model, tmp_path
):
    first, second = learning("first").ready(), learning("second").ready()
    send(cluster, events := shoppers(range(30)))
    expected = taught(model, events)
    eventually(lambda: has(first.service, expected) and has(second.service, expected))
    written = [(one.key, one.value) for one in records(cluster, cluster.lessons)]
    assert not any(b"shopper" in key + value for key, value in written)

    second.stop()
    shutil.rmtree(second.state)
    produce(cluster, [*written, (b"stray", b"no lessons")], cluster.lessons)  # As after a crash.
    second = learning("second")
    first.service.arms = Service(variant(model, tmp_path / "new"), Settings(), device="cpu").arms
    send(cluster, [*events, *(more := shoppers(range(30, 40)))])
    expected = taught(model, events + more)
    eventually(lambda: has(first.service, expected) and has(second.service, expected))


def test_what_is_forgotten_stays_forgotten_and_later_events_teach_again(cluster, learning, model):
    running, kept, bad = learning(), shoppers(range(10)), shoppers(range(10, 20), day=1)
    for count, day in (40, kept), (80, bad):  # Mixed, the later day's would wait for more sessions.
        send(cluster, day)
        eventually(lambda count=count: running.worker.learner.counted == count)
    written = [(one.key, one.value) for one in records(cluster, cluster.lessons)]
    since = iso(AFTER_TRAINING + DAY)
    told = json.loads(facetstream("forget", "--since", since, "--state", running.state, "--json"))
    assert told == {"since": since, "lessons": 40, "pending": False}
    produce(cluster, written, cluster.lessons)
    send(cluster, later := shoppers(range(20, 25), day=2))
    expected = taught(model, kept + later)
    eventually(lambda: has(running.service, expected))
    assert has(run(read_afresh(cluster, model)), expected)


def test_learning_starts_afresh_when_the_topic_is_deleted(cluster, learning, model, caplog):
    running = learning()
    send(cluster, shoppers(range(10)))
    eventually(lambda: running.worker.learner.counted == 40)
    administer(cluster, lambda topics: topics.admin.delete_topics([cluster.lessons]))
    eventually(lambda: "learning starts afresh" in caplog.text)
    send(cluster, later := shoppers(range(10, 15)))
    expected = taught(model, later)
    eventually(lambda: has(running.service, expected))


@pytest.mark.parametrize("denied", ["create", "write", "read"])
def test_a_worker_serves_on_where_the_topic_is_refused(broker, cluster, learning, denied, caplog):
    async def prepare(topics):
        granted = [RIGHTS[name] for name in ("group", "read", "write", "create", "describe configs")]
        rules = [
            (kind, cluster.prefix, PREFIXED, "User:limited", "*", right, ALLOW) for kind, _, right in granted
        ]
        for rule in *rules, (TOPIC, cluster.lessons, LITERAL, "User:limited", "*", RIGHTS[denied][2], DENY):
            await topics.admin._send_request(CreateAclsRequest(*rule))

    administer(cluster, prepare)
    send(cluster, shoppers([0]))
    login = {"sasl_mechanism": "PLAIN", "username": "limited", "password": PASSWORD}
    secured = Cluster(broker.secured["SASL"], cluster.prefix)
    running = learning(on=secured, kafka=login | {"ca_file": broker.keys / "ca.crt"}).ready()
    assert "denied access" in eventually(lambda: running.worker.learner.refusal)
    send(cluster, shoppers([1]))
    assert len(answers(cluster, 8)) == 2 and caplog.text.count("learns nothing") == 1


def test_with_learning_off_there_is_no_topic(cluster, learning):
    send(cluster, shoppers(range(5)))
    running = learning(settings=FROZEN)
    answers(cluster, 20)
    running.stop()
    assert not administer(cluster, lambda topics: topics.describe(cluster.lessons))
