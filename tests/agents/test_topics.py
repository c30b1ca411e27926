"""What operators do to topics and groups."""

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import RecordsToDelete
from aiokafka.structs import OffsetAndMetadata

from facetstream.schemas.errors import UserError
from facetstream.state.partition import Position
from facetstream.state.session import DAY
from facetstream.streams.aiokafka_internals import NO_TOPIC_ID, _Uuid
from facetstream.streams.cluster import Cluster, run
from facetstream.streams.positions import PartitionOffsets
from tests.kafka import administer, answers, eventually, produce, sequences, view


def recreate(cluster, topic, partitions):
    async def act(topics):
        await topics.admin.delete_topics([topic])
        while await topics.describe(topic):
            pass
        if partitions:
            await topics.create(topic, partitions)

    administer(cluster, act)


def move_group(cluster, offset):
    async def move():
        async with AIOKafkaConsumer(
            **cluster.options, group_id=cluster.prefix, enable_auto_commit=False
        ) as tool:
            tool.assign([place := TopicPartition(cluster.events, 0)])
            await tool.commit({place: offset})

    run(move())


@pytest.fixture
def stopped(cluster, start):
    """A worker has answered 60 events of one session, more than it remembers, and has stopped."""
    produce(cluster, [view("a", n) for n in range(60)], partition=0)
    running = start()
    answers(cluster, 60)
    running.stop()


@pytest.mark.parametrize("new_events", [3, 70])
def test_sessions_go_on_in_a_recreated_topic(cluster, start, stopped, new_events, caplog):
    recreate(cluster, cluster.events, 4)
    produce(cluster, [view("a", 60 + n) for n in range(new_events)], partition=0)
    start()
    assert sequences(cluster, 60 + new_events)["a"] == list(range(1, 61 + new_events))
    assert "was recreated" in caplog.text


def test_a_topic_may_be_recreated_under_a_running_worker(cluster, start, stopped):
    start().ready()
    recreate(cluster, cluster.events, 4)
    produce(cluster, [view("a", 60 + n) for n in range(3)], partition=0)
    assert sequences(cluster, 63)["a"] == list(range(1, 64))


def test_fewer_partitions_stop_the_worker_with_the_fix(cluster, start, stopped):
    recreate(cluster, cluster.events, 2)
    assert "Create it with 4 partitions" in str(start().failure())


def test_more_partitions_stop_the_worker_until_they_are_accepted(cluster, start, stopped):
    running = start().ready()
    administer(cluster, lambda topics: topics.grow(cluster.events, 6))
    error = running.failure()
    assert isinstance(error, UserError) and "kafka.accept_new_partitions" in str(error)
    produce(cluster, [view("a", 60)], partition=0)
    produce(cluster, [view("b", 61)], partition=5)
    start(kafka={"accept_new_partitions": True})
    assert sequences(cluster, 62) == {"a": list(range(1, 62)), "b": [1]}


def test_a_rewound_group_counts_nothing_twice(cluster, start, stopped, caplog):
    move_group(cluster, 0)
    produce(cluster, [view("a", 60)], partition=0)
    start()
    assert sequences(cluster, 61)["a"] == list(range(1, 62))
    assert "rewound" in caplog.text


def test_deleting_the_changelog_and_rewinding_answers_everything_again(cluster, start, stopped):
    recreate(cluster, cluster.changelog, 0)
    move_group(cluster, 0)
    start()
    assert sequences(cluster, 120)["a"] == list(range(1, 61)) * 2


def test_an_operator_may_skip_events(cluster, start, stopped, caplog):
    produce(cluster, [view("a", n) for n in (60, 61, 62)], partition=0)
    move_group(cluster, 62)
    start()
    assert answers(cluster, 61)["a"][-1]["history"][-2:] == ["p59", "p62"]
    assert "skipping offsets 60 to 61" in caplog.text


def test_events_that_retention_removed_are_reported(cluster, start, stopped, caplog):
    produce(cluster, [view("a", n) for n in (60, 61, 62)], partition=0)
    before = {TopicPartition(cluster.events, 0): RecordsToDelete(62)}
    administer(cluster, lambda topics: topics.admin.delete_records(before))
    start()
    assert sequences(cluster, 61)["a"][-1] == 61
    eventually(lambda: "removed offsets 60 to 61" in caplog.text)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"cleanup.policy": "compact,delete", "retention.ms": 7 * DAY},
        {"cleanup.policy": "compact,delete", "retention.ms": -1, "retention.bytes": 1 << 30},
    ],
)
def test_a_changelog_that_would_lose_sessions_is_refused(cluster, start, settings):
    administer(cluster, lambda topics: topics.create(cluster.changelog, 4, settings))
    assert "cleanup.policy" in str(start().failure())


def test_topics_without_ids_are_refused(cluster, start, monkeypatch):
    """As Kafka reports them with an inter.broker.protocol.version below 2.8."""
    monkeypatch.setattr(_Uuid, "decode", lambda data: data.read(16) and NO_TOPIC_ID)
    assert "inter.broker.protocol.version" in str(start().failure())


def test_a_topic_that_gains_its_id_is_not_taken_for_a_new_one():
    offsets = PartitionOffsets(TopicPartition("t", 0), "a" * 32, 0, 90, OffsetAndMetadata(55, NO_TOPIC_ID))
    assert offsets.committed_start() == 55
    assert offsets.resume(Position(NO_TOPIC_ID, 60)) == Position("a" * 32, 60)


@pytest.mark.parametrize(
    ("kind", "tombstones", "compaction", "lookups", "warnings"),
    [
        ("", 36_500 * DAY, 60_000, 60_000, 0),
        ("cloud", 700 * DAY, DAY // 4, DAY // 6, 3),
        ("serverless", DAY, 2**63 - 1, 7 * DAY, 5),
    ],
)
def test_topics_get_the_nearest_settings_that_a_broker_allows(
    cluster, start, caplog, kind, tombstones, compaction, lookups, warnings
):
    cluster = Cluster(cluster.address, kind + cluster.prefix)
    produce(cluster, [view("a", 1)])
    start(on=cluster, session_ttl=60_000).ready()
    assert sequences(cluster, 1) == {"a": [1]}

    def setting(topic, key):
        return administer(cluster, lambda topics: topics.settings(topic))[key]

    assert setting(cluster.catalog, "cleanup.policy") == "compact"
    assert int(setting(cluster.catalog, "delete.retention.ms")) == tombstones
    assert int(setting(cluster.changelog, "max.compaction.lag.ms")) == compaction
    assert int(setting(cluster.lookups, "segment.ms")) == lookups
    assert [record.levelname for record in caplog.records].count("WARNING") == warnings
    for consequence in "forgets deletions", "a deleted session's bytes":
        assert (consequence in caplog.text) == (kind == "serverless")


def test_a_broker_that_compacts_nothing_is_refused_with_its_reason(cluster, start):
    error = start(on=Cluster(cluster.address, f"uncompacted{cluster.prefix}")).failure()
    assert "cleanup.policy is not allowed" in str(error)
